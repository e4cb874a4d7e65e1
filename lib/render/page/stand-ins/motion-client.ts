// Replaces `motion/react-client`, which exports each of `motion`'s elements under its tag name.
import { motion } from "framer-motion";

declare const module: { exports: unknown };

module.exports = new Proxy({}, { get: (_, tag) => tag === "__esModule" || Reflect.get(motion, tag) });
