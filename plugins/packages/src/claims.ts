import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Pie } from "@pie/kernel";
import { attempt } from "@pie/kernel/node";

export const claimsFolder = ({ home }: Pie): string => join(home, "packages", "claims");

/** Says that this process may yet load code from these folders, so that an update elsewhere leaves them. */
export function claim(pie: Pie, folders: string[]): void {
  if (folders.length === 0) return;
  const path = join(claimsFolder(pie), String(process.pid));
  // In a read-only home nobody can sweep either.
  attempt(() => {
    mkdirSync(claimsFolder(pie), { recursive: true });
    appendFileSync(path, `${folders.map((folder) => basename(folder)).join("\n")}\n`);
    pie.onUnload(() => rmSync(path, { force: true }));
  });
}
