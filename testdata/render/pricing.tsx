import { motion } from "framer-motion";
import Link from "next/link";
import { Button } from "@/components/ui/button";
import { Card, CardContent, CardHeader, CardTitle } from "@/components/ui/card";

export default function Pricing() {
  return (
    <Card className="h-[200px] w-[320px]">
      <CardHeader>
        <CardTitle>Team plan</CardTitle>
      </CardHeader>
      <CardContent className="space-y-4">
        <motion.p initial={{ opacity: 0 }} animate={{ opacity: 1 }} className="text-muted-foreground">
          $12 a seat each month
        </motion.p>
        <Button asChild>
          <Link href="/signup">Start</Link>
        </Button>
      </CardContent>
    </Card>
  );
}
