import { type CommandResult, type Pie, PieError } from "@pie/kernel";
import { changeLockfile, readLockfile } from "../lockfile.ts";
import { Shelf } from "../shelf.ts";
import { checkNotNeeded, identityOf, setEnabled } from "../toggles.ts";

/** An installed package leaves the lockfile. One that ships with pie stays on disk, and is switched off. */
export async function remove(given: string[], owner: string, pie: Pie): Promise<CommandResult> {
  const local = owner !== pie.home;
  const found = (await pie.service("loader")).found();
  const locked = readLockfile(owner);
  const targets = given.map(identityOf).map((name) => {
    const copies = found.filter((plugin) => plugin.name === name);
    const installed = Object.keys(locked).find((each) => identityOf(each) === name);
    const shipped = copies.some(({ source }) => source === "builtin");
    // Without a copy that stood in its place, the one that ships is in force again.
    const stays = shipped && installed !== undefined && locked[installed]?.resolved !== "bundled";
    if (installed || shipped) return { name, installed, shipped, stays };
    const elsewhere = copies.at(-1);
    const hint = !elsewhere
      ? "`pie list` shows what is."
      : elsewhere.path.includes("node_modules")
        ? `Try it ${local ? "without" : "with"} -l.`
        : `Delete ${elsewhere.path}, or disable it.`;
    throw new PieError("not_installed", `${name} is not installed${local ? " for this project" : ""}.`, { hint });
  });
  checkNotNeeded(
    targets.flatMap(({ name, stays }) => (stays ? [] : name)),
    pie,
  );

  for (const { name, shipped, stays } of targets)
    await setEnabled(pie, owner, name, shipped && !stays ? false : undefined);
  const changes = targets.flatMap(({ installed }) => (installed ? [[installed, undefined]] : []));
  if (changes.length > 0) await changeLockfile(pie, owner, Object.fromEntries(changes));
  (await Shelf.open(pie)).sweep();
  const removed = targets.map(({ name, installed }) => installed ?? `@pie/${name}`);
  return { data: { removed }, view: { type: "text", text: removed.map((name) => `Removed ${name}`).join("\n") } };
}
