// Lists every library that ships. To add one, install it and add a line here.
import { readdirSync } from "node:fs";

export interface Library {
  /** What to bundle, if it is not the package with this name. */
  source?: string;
  /** Other specifiers that import this library. A trailing `*` matches any text. */
  aliases?: string[];
  /** Whether each export can also be imported alone, like `lodash/debounce`. */
  hasMembers?: boolean;
  /** The global that a `<script>` from a CDN defines. */
  global?: string;
  /** The package's files to serve for a `<script>` tag and for a style sheet link. */
  script?: string;
  style?: string;
  /** Globs of the files to serve under their original paths. */
  files?: string[];
  /** Bundle its dependencies into it instead of sharing them, which loads faster. React is still shared. */
  isSelfContained?: boolean;
  /** Serve it only by CDN URL, so that components cannot import it. */
  isForPages?: boolean;
  /** Names that only other versions export. `otherVersions` lists installed versions to read more of them from. */
  otherNames?: string[];
  otherVersions?: string[];
}

const words = (text: string) => text.split(" ");
const standIn = (file: string, ...aliases: string[]): Library => ({
  source: `./lib/render/page/stand-ins/${file}.ts`,
  aliases,
});

/** Lists each file in a package's folder under the name by which shadcn/ui projects import it. */
function shadcn(from: string, folder: string, into: string): Record<string, Library> {
  const files = readdirSync(`node_modules/${from}/${folder}`).filter((file) => /\.jsx?$/.test(file));
  return Object.fromEntries(files.map((file) => {
    return [`shadcn/${into}/${file.split(".")[0]}`, { source: `./node_modules/${from}/${folder}/${file}` }];
  }));
}

const RADIX = readdirSync("node_modules/@radix-ui").filter((name) => name.startsWith("react-"));
const THREE_ADDONS = "controls,curves,effects,environments,geometries,helpers,lights,lines,math,misc,modifiers," +
  "objects,postprocessing,shaders,utils";
const threeFiles = (examples: string) => [
  "build/three{.min,.module}.js",
  `examples/${examples}/{${THREE_ADDONS}}/*.js`,
  `examples/${examples}/renderers/{CSS,SVG,Projector}*.js`,
  `examples/${examples}/loaders/{GLTF,OBJ,MTL,STL,SVG,Font,RGBE,DRACO}Loader.js`,
  `examples/${examples}/libs/{stats,lil-gui,dat.gui,tween}*.js`,
];

/** The libraries by import name. A name that ends in `@N` is an older version, for pages that request it. */
export const LIBRARIES: Record<string, Library> = {
  "react": { global: "React", otherNames: words("Activity ViewTransition") },
  "react/jsx-runtime": { aliases: ["react/jsx-dev-runtime"] },
  "react-dom": { global: "ReactDOM", aliases: ["react-dom/client"] },
  "prop-types": { global: "PropTypes" },
  "uieval/react": standIn("react"),
  "uieval/vue": standIn("vue"),
  "uieval/tailwind-config": standIn("tailwind-config"),

  "next/link": standIn("next-link"),
  "next/image": standIn("next-image", "next/legacy/image", "next/future/image"),
  "next/head": standIn("next-head", "react-helmet", "react-helmet-async"),
  "next/script": standIn("next-script"),
  "next/dynamic": standIn("next-dynamic"),
  "next/navigation": standIn("next-navigation", "next/router"),
  "next/headers": standIn("next-server", "next/cache", "server-only", "client-only"),
  "next/font/google": standIn("next-font-google", "@next/font/google"),
  "next/font/local": standIn("next-font-local", "@next/font/local"),
  "geist/font": standIn("geist", "geist/font/sans", "geist/font/mono"),
  "@vercel/analytics": standIn(
    "analytics",
    "@vercel/analytics/*",
    "@vercel/speed-insights/*",
    "@next/third-parties/google",
  ),
  "next-themes": { aliases: ["shadcn/components/theme-provider"] },

  // The newer release adds components, but has dropped the toast.
  ...shadcn("shadcn-packaged-newer", "ui", "ui"),
  ...shadcn("shadcn-packaged", "ui", "ui"),
  ...shadcn("shadcn-packaged", "hooks", "hooks"),
  ...shadcn("shadcn-packaged", "lib", "lib"),
  "shadcn/ui/card": { source: "./node_modules/shadcn-packaged/ui/card.jsx", otherNames: ["CardAction"] },
  ...Object.fromEntries(RADIX.map((name) => [`@radix-ui/${name}`, {}])),
  "radix-ui": {},
  "@headlessui/react": {},
  "react-bootstrap": { hasMembers: true },
  "clsx": { aliases: ["clsx/lite"] },
  "classnames": {},
  "tailwind-merge": {},
  "class-variance-authority": {},
  "styled-components": {},
  "sonner": {},
  "react-hot-toast": {},
  "react-toastify": { style: "dist/ReactToastify.css" },
  "cmdk": {},
  "vaul": {},
  "input-otp": {},
  "embla-carousel-react": {},
  "react-day-picker": { style: "dist/style.css", otherNames: words("getDefaultClassNames DayButton") },
  "react-resizable-panels": { otherNames: words("Group Separator") },
  "react-dropzone": {},
  "react-markdown": {},
  "remark-gfm": {},
  "@tanstack/react-table": {},
  "@hello-pangea/dnd": { aliases: ["react-beautiful-dnd"] },
  "react-dnd": {},
  "react-dnd-html5-backend": {},
  "@dnd-kit/core": {},
  "@dnd-kit/sortable": {},
  "@dnd-kit/utilities": {},

  "framer-motion": { global: "Motion", aliases: ["motion", "motion/react"], otherNames: ["AnimateSharedLayout"] },
  "framer-motion/client": standIn("motion-client", "motion/react-client"),
  "@react-spring/web": { aliases: ["react-spring"] },
  "react-intersection-observer": {},
  "react-countup": {},
  "react-confetti": {},
  "canvas-confetti": { global: "confetti" },
  "aos": { script: "dist/aos.js", style: "dist/aos.css" },
  "animate.css": { style: "animate.min.css", isForPages: true },

  "react-router": {
    aliases: ["react-router-dom"],
    otherNames: words("Switch Redirect useHistory withRouter useRouteMatch"),
  },
  "react-hook-form": {},
  "@hookform/resolvers/zod": {},
  "zod": { aliases: ["zod/v4"] },
  "zustand": {},
  "zustand/middleware": {},
  "@reduxjs/toolkit": {},
  "react-redux": {},
  "@tanstack/react-query": {},
  "date-fns": { hasMembers: true },
  "date-fns/locale": { hasMembers: true },
  "dayjs": { script: "dayjs.min.js" },
  "moment": { script: "min/moment.min.js" },
  "luxon": { global: "luxon" },
  "lodash": { script: "lodash.min.js", aliases: ["lodash-es"], hasMembers: true },
  "uuid": {},
  "@faker-js/faker": { source: "@faker-js/faker/locale/en" },
  "axios": { script: "dist/axios.min.js" },
  "papaparse": { script: "papaparse.min.js" },

  "recharts": { global: "Recharts", isSelfContained: true },
  "echarts": { global: "echarts", aliases: ["echarts/*"] },
  "echarts-for-react": { aliases: ["echarts-for-react/lib"] },
  "chart.js": { source: "chart.js/auto", aliases: ["chart.js/*"] },
  "react-chartjs-2": {},
  "apexcharts": { script: "dist/apexcharts.min.js", style: "dist/apexcharts.css" },
  "react-apexcharts": {},
  "d3": { script: "dist/d3.min.js" },

  "lucide-react": { global: "LucideReact", otherVersions: ["lucide-react-newer", "lucide-react-0.453"] },
  "lucide-react-0.453": {},
  "lucide": {},
  "react-icons": { aliases: ["react-icons/lib"] },
  "@heroicons/react/24/outline": { hasMembers: true },
  "@heroicons/react/24/solid": { hasMembers: true },
  "@heroicons/react/20/solid": { hasMembers: true },
  "@heroicons/react/16/solid": { hasMembers: true },
  "@heroicons/react/outline": { source: "heroicons-1/outline", hasMembers: true },
  "@heroicons/react/solid": { source: "heroicons-1/solid", hasMembers: true },
  "uieval/phosphor": { source: "./node_modules/@phosphor-icons/react/dist/lib/IconBase.es.js" },
  "uieval/phosphor-context": { source: "./node_modules/@phosphor-icons/react/dist/lib/context.es.js" },
  "@tabler/icons-react": {},
  "react-feather": {},
  "@fortawesome/fontawesome-svg-core": { style: "styles.css" },
  "@fortawesome/react-fontawesome": {},
  "@fortawesome/free-solid-svg-icons": { hasMembers: true },
  "@fortawesome/free-regular-svg-icons": { hasMembers: true },
  "@fortawesome/free-brands-svg-icons": { hasMembers: true },

  "vue": { source: "vue/dist/vue.esm-bundler.js", script: "dist/vue.global.prod.js" },
  "vue@2": { source: "vue-2", script: "dist/vue.min.js", isForPages: true },
  "vue-router": { script: "dist/vue-router.global.prod.js" },
  "pinia": {},
  "lucide-vue-next": {},
  "jquery": { script: "dist/jquery.min.js" },
  "popper.js": { script: "dist/umd/popper.min.js", isForPages: true },
  "alpinejs": { script: "dist/cdn.min.js" },
  "three": { files: threeFiles("jsm") },
  "three@128": { source: "three-128", files: threeFiles("{js,jsm}"), isForPages: true },
  "three/examples/jsm/controls/OrbitControls.js": {
    aliases: ["three/examples/jsm/controls/OrbitControls*", "three/addons/controls/OrbitControls*"],
  },
};
