import Config from "@npmcli/config";
import { definitions, flatten, shorthands } from "@npmcli/config/lib/definitions";
import { messageOf, PieError, type Surroundings } from "@pie/kernel";

/** npm's settings in the flat form that its libraries take. */
export type NpmOptions = Record<string, unknown> & { noProxy?: string };

/** By npm's own defaults, a registry that is down takes over a minute to report, and one that hangs a quarter of an hour. */
const IMPATIENT = { "fetch-retries": 1, "fetch-retry-mintimeout": 500, "fetch-timeout": 60_000 };

/** The user's npm settings. The .npmrc of `project` counts only if one is given. */
export async function npmOptions({ env, home }: Surroundings, project?: string): Promise<NpmOptions> {
  const argv = ["node", "npm", ...(project ? [`--prefix=${project}`] : ["--global"])];
  const config = new Config({
    definitions,
    flatten,
    shorthands,
    npmPath: home,
    argv,
    env: { ...env },
    cwd: project ?? home,
  });
  try {
    await config.load();
  } catch (cause) {
    throw new PieError("invalid_npmrc", `Cannot read npm's settings: ${messageOf(cause)}`, { cause });
  }
  for (const [key, value] of Object.entries(IMPATIENT)) if (config.isDefault(key)) config.set(key, value, "cli");
  const fixed = { global: false, location: "project", dryRun: false, audit: false, fund: false, ignoreScripts: true };
  return { ...config.flat, ...fixed, preferOnline: !config.flat.offline, preferOffline: false };
}

/** `@pie` on the public registry is a stranger's, so a registry serves that scope only if the user named one for it. */
export const hasOwnRegistry = (options: NpmOptions): boolean => Boolean(options["@pie:registry"]);
