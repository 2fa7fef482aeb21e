import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, parse } from "node:path";
import { isWithin, realIfPresent } from "./places/paths.ts";
import type { Site } from "./places/site.ts";

const TIMEOUT_MS = 10_000;
/** Some of these programs would first download another version of themselves. */
const OFFLINE = { COREPACK_ENABLE_NETWORK: "0", GOTOOLCHAIN: "local" };

/**
 * What one of the user's programs prints, or nothing if it is missing or fails. It runs outside the sandbox, so the
 * project has no say: not in which program is found, nor through files in the working folder or npm's variables.
 */
export function query(site: Site, name: string, args: string[]): Promise<string> {
  const folders = (site.env.PATH ?? site.env.Path ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/node_modules[\\/]\.bin/.test(folder))
    .filter((folder) => !site.workspace || !isWithin(realIfPresent(folder), site.workspace));
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const program = folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
  if (!program || (site.workspace && isWithin(realIfPresent(program), site.workspace))) return Promise.resolve("");
  // Under `npm run` or npx, these variables repeat the project's .npmrc.
  const fromProject = site.env.npm_execpath
    ? /^(npm_|PYTHON|NODE_OPTIONS|NODE_PATH)/
    : /^(PYTHON|NODE_OPTIONS|NODE_PATH)/;
  const inherited = Object.entries(site.env).filter(([key]) => !fromProject.test(key));
  const env = { ...Object.fromEntries(inherited), PATH: folders.join(delimiter), ...OFFLINE };
  return new Promise((resolve) => {
    const options = { cwd: parse(site.top).root, env, timeout: TIMEOUT_MS, windowsHide: true };
    execFile(program, args, options, (error, stdout) => resolve(error ? "" : stdout)).stdin?.end();
  });
}
