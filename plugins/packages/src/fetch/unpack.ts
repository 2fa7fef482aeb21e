import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import pacote, { type FetchResult } from "pacote";
import type { Bundled } from "../bundled.ts";
import type { Source } from "../source.ts";
import type { NpmOptions } from "./npm-options.ts";
import { withOwnScope } from "./own-scope.ts";
import { type PackageJson, readPackageJson } from "./package-json.ts";
import { npmScripts } from "./scripts.ts";

type Job = { kind: Source["kind"]; spec: string; folder: string; integrity?: string };
type Means = { pie: Pie; npm: NpmOptions; bundled: Map<string, Bundled>; mayPrepare: (name: string) => boolean };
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
  const allowed = prepares && means.mayPrepare(json.name);
  if (allowed) got.integrity = await prepare(kind === "git" ? got.resolved : spec, folder, means);
  else if (kind === "folder" && !integrity) checkBuilt(spec.slice("file:".length), json);
  if (packs && integrity && String(got.integrity) !== integrity)
    throw Object.assign(new Error(spec), { code: "EINTEGRITY" });
  return { got, json, unprepared: prepares && !allowed };
}

/** A checkout writes its files in no fixed order, so a source file counts as newer only past this. */
const CHECKOUT_MS = 2000;

/** An install takes a folder's bundle, which must not be older than its source. */
function checkBuilt(folder: string, { pie: { main = "" } = {} }: PackageJson): void {
  const [bundle, sources] = [join(folder, String(main)), join(folder, "src")];
  if (!main || bundle.startsWith(sources) || !existsSync(bundle) || !existsSync(sources)) return;
  const built = statSync(bundle).mtimeMs + CHECKOUT_MS;
  const edited = readdirSync(sources, { recursive: true, encoding: "utf8" }).find((path) => {
    const stats = statSync(join(sources, path), { throwIfNoEntry: false });
    return stats?.isFile() && stats.mtimeMs > built;
  });
  if (edited)
    throw new PieError("invalid_plugin", `src/${edited} is newer than ${main}.`, {
      hint: "Run `pie plugin build` in it first.",
    });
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
