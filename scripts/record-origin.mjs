// Runs when npm installs pie, and notes where from, for `pie update --self`.
import { existsSync, writeFileSync } from "node:fs";

const { npm_package_resolved: origin } = process.env;
const dist = new URL("../dist/", import.meta.url);
if (origin && origin !== "null" && existsSync(dist)) writeFileSync(new URL("origin.txt", dist), origin);
