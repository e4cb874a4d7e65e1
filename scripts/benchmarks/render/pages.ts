// A weather widget in four stacks. Every item has different text and colours, so only the libraries can be cached.

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri"];
const colour = (n: number) => `#${(0x1d4ed8 + 4099 * n % 0x300000).toString(16)}`;
const degrees = (n: number, day: number) => 10 + (n * 7 + day * 5) % 19;

function plain(n: number): string {
  const days = DAYS.map((day, i) => `<li><b>${day}</b><span>${degrees(n, i)}°</span></li>`).join("");
  return `<!doctype html><style>
    .widget { width: 340px; padding: 20px; border-radius: 24px; color: white; font: 14px sans-serif; background: linear-gradient(${
    colour(n)
  }, #38bdf8) }
    h1 { margin: 0; font-size: 48px } ul { display: flex; justify-content: space-between; padding: 0 } li { display: grid; gap: 6px }
  </style><div class="widget"><p>Station ${n}</p><h1>${degrees(n, 0)}°</h1><ul>${days}</ul></div>`;
}

function tailwind(n: number): string {
  const days = DAYS.map((day, i) =>
    `<li class="flex flex-col items-center gap-1.5 rounded-xl bg-white/20 px-3 py-2"><b class="text-xs uppercase tracking-wide">${day}</b>${
      degrees(n, i)
    }°</li>`
  ).join("");
  return `<!doctype html><script src="https://cdn.tailwindcss.com"></script><body class="p-2 antialiased">
    <div class="widget w-[380px] rounded-3xl bg-gradient-to-b from-[${
    colour(n)
  }] to-sky-400 p-5 text-sm text-white shadow-lg">
    <p class="font-medium opacity-80">Station ${n}</p><h1 class="mt-1 text-5xl font-bold leading-none">${
    degrees(n, 0)
  }°</h1>
    <ul class="mt-4 flex justify-between">${days}</ul></div>`;
}

function chart(n: number): string {
  return `import { Area, AreaChart, XAxis, YAxis } from "recharts";
    const data = ${JSON.stringify(DAYS.map((day, i) => ({ day, degrees: degrees(n, i) })))};
    export default function Widget() {
      return <div className="widget" style={{ width: 340, padding: 20, borderRadius: 24, background: "#f1f5f9", font: "14px sans-serif" }}>
        <p>Station ${n}</p>
        <AreaChart width={340} height={140} data={data}>
          <XAxis dataKey="day" /><YAxis width={30} /><Area type="monotone" dataKey="degrees" fill="${colour(n)}" />
        </AreaChart>
      </div>;
    }`;
}

function shadcn(n: number): string {
  return `import { motion } from "framer-motion";
    import { Sun } from "lucide-react";
    import { Badge } from "@/components/ui/badge";
    import { Button } from "@/components/ui/button";
    import { Card, CardContent, CardHeader, CardTitle } from "@/components/ui/card";
    import { Tabs, TabsList, TabsTrigger } from "@/components/ui/tabs";
    const days = ${JSON.stringify(DAYS.map((day, i) => ({ day, degrees: degrees(n, i) })))};
    export default function Widget() {
      return <Card className="w-[380px] border-[${colour(n)}]">
        <CardHeader><CardTitle className="flex gap-2"><Sun /> Station ${n} <Badge>Live</Badge></CardTitle></CardHeader>
        <CardContent className="space-y-4">
          <Tabs defaultValue="week"><TabsList><TabsTrigger value="day">Day</TabsTrigger><TabsTrigger value="week">Week</TabsTrigger></TabsList></Tabs>
          <ul className="flex justify-between">{days.map(({ day, degrees }, i) =>
            <motion.li key={day} className="rounded-md bg-muted p-2" initial={{ opacity: 0, y: 20 }} animate={{ opacity: 1, y: 0 }} transition={{ delay: i / 10 }}>
              {day} {degrees}°
            </motion.li>)}
          </ul>
          <Button>Refresh</Button>
        </CardContent>
      </Card>;
    }`;
}

/** The published scripts cannot render these. */
export const STACK_PAGES = { "shadcn/ui with motion": shadcn };

export const PAGES = { "plain HTML": plain, "Tailwind": tailwind, "JSX with a chart": chart };
