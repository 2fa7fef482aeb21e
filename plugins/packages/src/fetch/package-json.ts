import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Manifest, PieError } from "@pie/kernel";
import { isOurScope } from "../bundled.ts";
import { isPackageName } from "../lockfile.ts";
import type { Wanted } from "./dependencies.ts";

type Ranges = Record<string, string>;

export interface PackageJson extends Partial<Wanted> {
  name: string;
  version: string;
  description?: string;
  scripts?: Record<string, string>;
  peerDependencies?: Ranges;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
  bundleDependencies?: string[] | boolean;
  pie?: Manifest;
}

/** pie hands these to each plugin; a second copy would not be the one that runs. */
const FROM_HOST = ["@pie/kernel", "react", "ink"];

export function readPackageJson(folder: string): PackageJson {
  const json: PackageJson = JSON.parse(readFileSync(join(folder, "package.json"), "utf8").trim());
  if (isPackageName(json.name) && typeof json.version === "string") return json;
  throw new PieError("invalid_package", "Its package.json needs a name and a version.");
}

export const kernelRangeOf = (json: PackageJson): string | undefined =>
  json.pie?.kernel ?? json.peerDependencies?.["@pie/kernel"];

/** What must be installed beside the package, or nothing if it stands alone. */
export function dependenciesOf(json: PackageJson): Wanted | undefined {
  const { bundleDependencies: carried = [], peerDependenciesMeta: meta = {} } = json;
  const isProvided = (name: string): boolean =>
    FROM_HOST.includes(name) || carried === true || (carried || []).includes(name);
  const only = (ranges: Ranges = {}, keep = (name: string): boolean => !isProvided(name)): Ranges =>
    Object.fromEntries(Object.entries(ranges).filter(([name]) => keep(name)));
  // Another plugin as a peer is there for its types: plugins meet through services.
  const peers = only(json.peerDependencies, (name) => !isProvided(name) && !isOurScope(name) && !meta[name]?.optional);
  const wanted = {
    dependencies: { ...peers, ...only(json.dependencies) },
    optionalDependencies: only(json.optionalDependencies),
  };
  const all = Object.entries({ ...wanted.dependencies, ...wanted.optionalDependencies });
  const [name, path] = all.find(([, range]) => /^(file:|link:|workspace:|\.\.?\/|\/|~\/)/.test(range)) ?? [];
  if (name) {
    throw new PieError("invalid_package", `its dependency ${name} is ${path}, which an installed copy cannot reach.`, {
      hint: "Make it a devDependency, which `pie plugin build` bundles, or publish it.",
    });
  }
  return all.length > 0 ? wanted : undefined;
}
