import { existsSync, statSync } from "node:fs";

/** Whether a git repository starts here. An empty `.git`, such as the sandbox's placeholder, is none. */
export const isRepository = (top: string): boolean =>
  existsSync(`${top}/.git/HEAD`) || (existsSync(`${top}/.git`) && statSync(`${top}/.git`).isFile());
