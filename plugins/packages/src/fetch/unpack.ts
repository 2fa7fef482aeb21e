import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Pie } from "@pie/kernel";
import pacote, { type FetchResult } from "pacote";
import type { Bundled } from "../bundled.ts";
import type { Source } from "../source.ts";
import type { NpmOptions } from "./npm-options.ts";
import { withOwnScope } from "./own-scope.ts";
import { type PackageJson, readPackageJson } from "./package-json.ts";
import { npmScripts } from "./scripts.ts";

type Job = { kind: Source["kind"]; spec: string; folder: string; integrity?: string };
type Means = { pie: Pie; npm: NpmOptions; bundled: Map<string, Bundled>; allowScripts: string[] };
/** `unprepared` says that it has a prepare script, which was not allowed to run. */
type Unpacked = { got: FetchResult; json: PackageJson; unprepared: boolean };

/** Puts a package's own files in the folder. */
export async function unpack({ kind, spec, folder, integrity }: Job, means: Means): Promise<Unpacked> {
  const packs = kind === "git" || kind === "folder";
  const options = packs ? { Arborist: (await import("@npmcli/arborist")).default } : { integrity };
  const got = await pacote.extract(spec, folder, { ...means.npm, ...options });
  const json = readPackageJson(folder);
  // Only now is its name known, and so whether it may build itself.
  const prepares = packs && Boolean(json.scripts?.prepare);
  const allowed = means.allowScripts.includes(json.name);
  if (prepares && allowed) got.integrity = await prepare(kind === "git" ? got.resolved : spec, folder, means);
  if (packs && integrity && String(got.integrity) !== integrity)
    throw Object.assign(new Error(spec), { code: "EINTEGRITY" });
  return { got, json, unprepared: prepares && !allowed };
}

/** Has npm pack it, scripts and all, and unpacks that instead. Gives its integrity. */
async function prepare(spec: string, folder: string, { pie, npm, bundled }: Means): Promise<string> {
  const out = `${folder}-packed`;
  mkdirSync(out);
  await withOwnScope(npm, bundled, (scoped) => {
    const scope = {
      "npm_config_@pie:registry": String(scoped["@pie:registry"]),
      npm_config_noproxy: scoped.noProxy,
    };
    return npmScripts(["pack", process.platform === "win32" ? `"${spec}"` : spec], out, { ...pie.env, ...scope });
  });
  const { integrity } = await pacote.extract(`file:${join(out, readdirSync(out)[0] ?? "")}`, folder, npm);
  rmSync(out, { recursive: true });
  return String(integrity);
}
