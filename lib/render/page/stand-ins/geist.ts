import { loadFont } from "./font.ts";

export const GeistSans = loadFont("Geist", { variable: "--font-geist-sans" });
export const GeistMono = loadFont("Geist Mono", { variable: "--font-geist-mono" });
