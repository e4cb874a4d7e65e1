// `motion/react-client` exports each of `motion`'s elements by its tag.
import { motion } from "framer-motion";

declare const module: { exports: unknown };

module.exports = new Proxy({}, { get: (_, tag) => tag === "__esModule" || Reflect.get(motion, tag) });
