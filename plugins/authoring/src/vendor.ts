import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PieError } from "@pie/kernel";

/** Copies tarballs that pie carries into the package, so that npm never asks a registry for them. Gives their paths. */
export function vendor(names: string[], folder: string, distribution: string): string[] {
  const carried = join(distribution, "dist/packages");
  const known = readdirSync(carried).flatMap((file) => /^(.*)\.tgz$/.exec(file)?.[1] ?? []);
  const wanted = names.map((name) => name.replace(/^@pie\//, ""));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new PieError("usage", `pie carries no package named "${unknown}".`, { hint: `It has: ${known.join(", ")}.` });
  mkdirSync(join(folder, "vendor"), { recursive: true });
  for (const name of wanted) copyFileSync(join(carried, `${name}.tgz`), join(folder, "vendor", `${name}.tgz`));
  return wanted.map((name) => `./vendor/${name}.tgz`);
}
