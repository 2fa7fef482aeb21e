// Brings a clone to a built pie, doing only what is needed. Plain JavaScript, since nothing is installed yet.
import { spawnSync } from "node:child_process";
import { mkdirSync, realpathSync, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, args, shell = false) {
  // Standard output is pie's own, under `npm start`.
  const { status } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], shell });
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * To prepare a git URL for `npm install --global`, npm installs its temporary clone, and by mistake globally too. That
 * leaves a link to the clone where the package is about to be unpacked, so that it would be deleted with the clone.
 */
function removeLinkToClone() {
  const { _PACOTE_NO_PREPARE_: preparingGitUrl, npm_config_global_prefix: prefix = "" } = process.env;
  const place = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules/@pie/pie");
  if (!preparingGitUrl || !statSync(place, { throwIfNoEntry: false }) || realpathSync(place) !== realpathSync(root))
    return;
  unlinkSync(place);
  mkdirSync(place);
}

const installed = modified("node_modules/rolldown") && modified("node_modules/.package-lock.json");
if (installed < modified("package-lock.json") - 5000) {
  // `npm install --global GIT_URL` hands its own options down to this step, so they are all overridden.
  const options = ["--global=false", "--location=project", "--prefix=.", "--include=dev", "--dry-run=false"];
  run("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", ...options], process.platform === "win32");
}
run(process.execPath, ["node_modules/jiti/lib/jiti-cli.mjs", "scripts/build.ts"]);
removeLinkToClone();
