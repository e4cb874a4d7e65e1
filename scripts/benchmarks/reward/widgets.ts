// Seeded widgets in ten scripts, for the reward's ladders.
import { seededRandom } from "../../../lib/stats/math/random.ts";

export const WORDS: Record<string, string> = {
  latin: "Sleep,Water,Inbox,Savings,Battery,Commute,Reading,Rain,Office,Pantry,Tickets,Cycling,Storage,Heating",
  cyrillic: "Сон,Вода,Почта,Вклад,Заряд,Дорога,Чтение,Дождь,Работа,Кухня,Билеты,Спорт,Память,Тепло",
  greek: "Ύπνος,Νερό,Γράμμα,Ταμείο,Ρεύμα,Δρόμος,Βιβλίο,Βροχή,Γραφείο,Κουζίνα,Ταξίδι,Αγώνας,Μνήμη,Ζέστη",
  chinese: "睡眠时间,饮水,收件箱,储蓄,电池电量,通勤,阅读计划,降雨,办公室,厨房,车票,骑行距离,存储,暖气",
  japanese:
    "すいみん,のみもの,メール,ちょきん,バッテリー,つうきん,どくしょ,あめ,オフィス,だいどころ,チケット,さんぽ,メモリ,だんぼう",
  korean: "수면,물마시기,받은편지,저축,배터리,출근길,독서,강수량,사무실,주방,승차권,자전거,저장공간,난방",
  arabic: "النوم,الماء,البريد,الادخار,البطارية,الطريق,القراءة,المطر,المكتب,المطبخ,التذاكر,الدراجة,التخزين,التدفئة",
  devanagari: "नींद,पानी,संदेश,बचत,बैटरी,यात्रा,पढ़ाई,बारिश,दफ़्तर,रसोई,टिकट,साइकिल,भंडार,गरमी",
  thai: "การนอน,น้ำดื่ม,จดหมาย,เงินออม,แบตเตอรี่,เดินทาง,อ่านหนังสือ,ฝนตก,สำนักงาน,ห้องครัว,ตั๋วรถ,จักรยาน,ที่เก็บ,ความร้อน",
  vietnamese: "Giấc ngủ,Nước,Hộp thư,Tiết kiệm,Pin,Đi lại,Đọc sách,Mưa,Văn phòng,Nhà bếp,Vé tàu,Xe đạp,Bộ nhớ,Sưởi",
};
const SCRIPTS = Object.keys(WORDS);
export const FONTS = ["Inter", "Arimo", "Roboto", "Tinos", "Open Sans", "Poppins", "Cousine"];

/** The paper, which may be a gradient; the ink; a panel on the paper. */
export const THEMES = [
  ["#ffffff", "#111827", "#f1f3f6"],
  ["#14161a", "#f3f4f6", "#262a31"],
  ["#0f766e", "#ffffff", "#15897f"],
  ["linear-gradient(150deg,#3b5bdb,#9c36b5)", "#ffffff", "#ffffff22"],
  ["#f4efe6", "#6b6257", "#fffdf8"],
  ["#fde2e4", "#5a1a2b", "#ffffff"],
  ["linear-gradient(#1b2a41,#324a5f)", "#ccd5e0", "#ffffff18"],
];
export const ACCENTS = ["#f59e0b", "#22c55e", "#ef4444", "#38bdf8", "#e879f9"];
const ICONS = [
  "M4 12l5 5L20 6",
  "M12 3l3 6 6 1-4.500 4 1 7-5.500-3-5.500 3 1-7L3 10l6-1z",
  "M3 11l9-8 9 8v10H3zM9 21v-7h6v7",
  "M3 6h18v12H3zM3 7l9 7 9-7",
  "M12 3a9 9 0 1 0 .01 0M12 7v5l4 2",
];

export interface Widget {
  name: string;
  html: string;
}

/** Seeds that follow one another differ in layout, script and theme. */
export function widget(seed: number): Widget {
  const random = seededRandom(seed);
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  const pick = <T>(list: T[]) => list[between(0, list.length - 1)];
  const script = SCRIPTS[seed % SCRIPTS.length],
    [paper, ink, panel] = THEMES[seed % THEMES.length],
    accent = pick(ACCENTS);
  const word = () => pick(WORDS[script].split(","));
  const times = (count: number, make: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => make(i)).join("");
  const text = (content: string, css = "") => `<span style="${css}">${content}</span>`;
  const row = (inner: string, css = "") =>
    `<div style="display:flex;justify-content:space-between;align-items:center;gap:8px;${css}">${inner}</div>`;
  const icon = (size: number) =>
    `<svg width="${size}" height="${size}" viewBox="0 0 24 24" fill="none" stroke="${accent}" stroke-width="2"><path d="${
      pick(ICONS)
    }"/></svg>`;
  const title = () => row(text(word(), "font-size:1.3em;font-weight:700") + icon(22));
  const figure = (size: number) => text(`${between(10, 99)}.${between(1, 9)}`, `font-size:${size}em;font-weight:600`);
  const LAYOUTS: Record<string, () => string> = {
    list: () =>
      title() +
      times(4, () =>
        row(icon(16) + text(word(), "flex:1") + text(`${between(1, 12)}:${between(10, 59)}`, "opacity:.7"))),
    tiles: () =>
      title() +
      times(2, () =>
        row(times(2, () =>
          `<div style="flex:1;padding:8px 10px;border-radius:10px;background:${panel}">${
            text(word(), "font-size:.85em")
          }<br>${figure(1.4)}</div>`))),
    curve: () =>
      title() + row(figure(2.2) + text(word())) +
      `<svg viewBox="0 0 280 70" height="70" fill="none" stroke="${accent}" stroke-width="2.500"><polyline points="${
        times(9, (i) => `${4 + i * 34},${between(6, 64)} `)
      }"/></svg>` +
      row(times(3, () => text(word(), "font-size:.8em"))),
    bars: () =>
      row(text(word(), "font-weight:700") + figure(1.6)) +
      row(
        times(
          7,
          () => `<div style="flex:1;height:${between(20, 110)}px;border-radius:4px;background:${accent}"></div>`,
        ),
        "align-items:end",
      ) +
      row(times(4, () => text(word(), "font-size:.8em"))),
    note: () =>
      title() + times(2, () =>
        `<p style="margin:0;font-size:.9em;line-height:1.35">${
          times(between(7, 11), () => `${word()} `)
        }</p>`) +
      row(
        text(word(), `padding:6px 14px;border-radius:14px;border:1px solid ${accent}`) +
          text(`${between(1, 28)}/${between(1, 12)}`),
      ),
    progress: () =>
      title() +
      times(3, () =>
        `<div>${
          row(text(word()) + text(`${between(10, 99)}%`))
        }<div style="height:8px;margin-top:5px;border-radius:4px;background:linear-gradient(90deg,${accent} ${
          between(15, 90)
        }%,${panel} 0)"></div></div>`),
    ring: () =>
      row(
        `<svg width="110" height="110" fill="none" stroke-width="12"><circle cx="55" cy="55" r="46" stroke="${panel}"/><circle cx="55" cy="55" r="46" stroke="${accent}" stroke-dasharray="${
          between(70, 250)
        } 400"/></svg>` + figure(3),
      ) + row(text(word()) + icon(20)) + row(text(word(), "opacity:.7") + text(word(), "opacity:.7")),
    month: () =>
      title() +
      times(4, (week) => row(times(7, (day) => text(`${week * 7 + day + 1}`, "width:24px;text-align:center")))),
    table: () =>
      title() +
      times(4, () =>
        row(
          text(word(), "flex:1") + text(`${between(100, 999)}`) +
            text(`+${between(1, 9)}.${between(10, 99)}`, `color:${accent}`),
          `padding-bottom:5px;border-bottom:1px solid ${ink}33`,
        )),
  };
  const [layout, fill] = Object.entries(LAYOUTS)[seed % Object.keys(LAYOUTS).length];
  return {
    name: `${seed}-${layout}-${script}`,
    html:
      `<div class="widget" style="width:${between(300, 380)}px;height:${
        between(230, 280)
      }px;overflow:hidden;background:${paper};color:${ink};font:${between(13, 16)}px '${pick(FONTS)}'">` +
      `<div style="box-sizing:border-box;height:100%;padding:18px;display:flex;flex-direction:column;justify-content:space-between">${fill()}</div></div>`,
  };
}
