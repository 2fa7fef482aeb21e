// `npm start -- "task"`: builds pie if need be, and runs it as if it had been typed where npm was.
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { root } from "./setup.mjs";

const { env } = process;
process.chdir(env.INIT_CWD ?? ".");
const path = env.PATH.split(delimiter);
env.PATH = path.slice(path.findIndex((folder) => folder.endsWith("node-gyp-bin")) + 1).join(delimiter);
for (const name of Object.keys(env)) if (/^(npm_|INIT_CWD$)/.test(name)) delete env[name];
createRequire(import.meta.url)(join(root, "dist/pie.cjs"));
