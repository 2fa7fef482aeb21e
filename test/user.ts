import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const outsideNpm = Object.entries(process.env).filter(([name]) => !/^npm_|^NODE_ENV$|^PIE_|_API_KEY$/i.test(name));
const userConfig = process.env.npm_config_userconfig ?? join(homedir(), ".npmrc");
const cache = process.env.npm_config_cache ?? join(homedir(), ".npm");

/**
 * A shell for a scratch user, whose npm knows only the given registry. `npm install` alone also gets public packages
 * as this machine does, but never those of the @pie scope. It gives a command's output, or throws it.
 */
export function shellOf(place, registry) {
  place.write({ "~/.npmrc": `${registry.npmrc}@pie:registry=${registry.url}\n` });
  if (place.command) {
    place.write({ "~/bin/pie": `#!/bin/sh\nexec '${place.command.join("' '")}' "$@"\n` });
    chmodSync(place.path("~/bin/pie"), 0o755);
  }
  const own = { ...Object.fromEntries(outsideNpm), ...place.env, NO_COLOR: "1", npm_config_update_notifier: "false" };
  own.PATH = `${place.path("~/bin")}:${own.PATH}`;
  const installing = {
    npm_config_userconfig: userConfig,
    npm_config_cache: cache,
    npm_config_audit: "false",
    "npm_config_@pie:registry": registry.url,
  };
  return (line: string, cwd = ".") =>
    new Promise<string>((resolve, reject) => {
      const env = line.startsWith("npm install") ? { ...own, ...installing } : own;
      // Unlike dash, bash passes on variables whose names are not identifiers.
      const child = execFile("bash", ["-c", line], { cwd: place.path(cwd), env }, (error, stdout, stderr) =>
        error ? reject(new Error(`${line}\n${stdout}${stderr}`)) : resolve(stdout),
      );
      child.stdin?.end();
    });
}
