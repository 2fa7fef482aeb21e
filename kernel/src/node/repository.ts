import { existsSync, readdirSync } from "node:fs";
import { attempt } from "./cache.ts";

/** Whether a git repository starts here, even a broken one. An empty `.git`, such as the sandbox's placeholder, is none. */
export const isRepository = (top: string): boolean =>
  existsSync(`${top}/.git`) && attempt(() => readdirSync(`${top}/.git`).length) !== 0;
