import { type CommandResult, type Pie, PieError } from "@pie/kernel";
import { changeLockfile, readLockfile } from "../lockfile.ts";
import { Shelf } from "../shelf.ts";
import { checkNotNeeded, identityOf, setEnabled } from "../toggles.ts";
import { ownerFor } from "./owner.ts";

/** An installed package leaves the lockfile. One that ships with pie stays on disk, and is switched off. */
export async function remove(given: string[], { local }: { local?: boolean }, pie: Pie): Promise<CommandResult> {
  const owner = await ownerFor(pie, local);
  const found = (await pie.service("loader")).found();
  const locked = Object.keys(readLockfile(owner));
  const targets = given.map(identityOf).map((name) => {
    const copies = found.filter((plugin) => plugin.name === name);
    const installed = locked.find((each) => identityOf(each) === name);
    const shipped = copies.some(({ source }) => source === "builtin");
    if (installed || shipped) return { name, installed, shipped };
    const elsewhere = copies.at(-1);
    const hint = !elsewhere
      ? "`pie list` shows what is."
      : elsewhere.path.includes("node_modules")
        ? `Try it ${local ? "without" : "with"} -l.`
        : `Delete ${elsewhere.path}, or disable it.`;
    throw new PieError("not_installed", `${name} is not installed${local ? " for this project" : ""}.`, { hint });
  });
  checkNotNeeded(
    targets.map(({ name }) => name),
    pie,
  );

  for (const { name, shipped } of targets) if (shipped) await setEnabled(pie, owner, name, false);
  const changes = targets.flatMap(({ installed }) => (installed ? [[installed, undefined]] : []));
  if (changes.length > 0) await changeLockfile(pie, owner, Object.fromEntries(changes));
  new Shelf(pie).sweep();
  const removed = targets.map(({ name, installed }) => installed ?? `@pie/${name}`);
  return { data: { removed }, view: { type: "text", text: removed.map((name) => `Removed ${name}`).join("\n") } };
}
