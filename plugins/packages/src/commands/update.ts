import { type CommandResult, type Pie, PieError } from "@pie/kernel";
import { lt } from "semver";
import type { Fetcher } from "../fetch/fetcher.ts";
import { type Checked, check, commit, openFetcher, scriptsHint } from "../install.ts";
import { type Locked, readLockfile } from "../lockfile.ts";
import { parseSource } from "../source.ts";
import { identityOf } from "../toggles.ts";

type Outcome = { name: string; from: string; to: string; updated: boolean; note?: string };

/** Takes the newest that each package's source allows. It never goes back a version. */
export async function update(given: string[], owner: string, pie: Pie): Promise<CommandResult> {
  const local = owner !== pie.home;
  const all = Object.entries(readLockfile(owner));
  const wanted = given.map(identityOf);
  const unknown = wanted.find((name) => !all.some(([each]) => identityOf(each) === name));
  if (unknown)
    throw new PieError("not_installed", `${unknown} is not installed${local ? " for this project" : ""}.`, {
      hint: `Try it ${local ? "without" : "with"} -l. What ships with pie is updated by \`pie update --self\`.`,
    });

  const fetcher = await openFetcher(pie, owner);
  const batch: Checked[] = [];
  const data: Outcome[] = [];
  for (const [name, old] of all.filter(([each]) => wanted.length === 0 || wanted.includes(identityOf(each)))) {
    const next = await newer(name, old, { fetcher, owner, pie });
    if (typeof next === "object") batch.push(next);
    const to = typeof next === "object" ? next.locked : old;
    data.push({
      name,
      from: versionOf(old),
      to: versionOf(to),
      updated: to !== old,
      note: typeof next === "string" ? next : undefined,
    });
  }
  if (batch.length > 0) await commit(batch, fetcher, owner, pie);
  fetcher.shelf.sweep();
  const lines = data.map(
    ({ name, from, to, updated, note }) =>
      `${name} ${updated ? (from === to ? `${to} has new content.` : `${from} → ${to}`) : `${from} ${note ? `is kept: ${note}` : "is up to date."}`}`,
  );
  const help = [scriptsHint(batch.flatMap(({ unscripted }) => unscripted)) ?? []].flat();
  return {
    data,
    view: { type: "text", text: lines.join("\n") || `Nothing is installed${local ? " for this project" : ""}.` },
    help,
  };
}

/** What to move to, why not to, or nothing if there is nothing new. */
async function newer(
  name: string,
  old: Locked,
  { fetcher, owner, pie }: { fetcher: Fetcher; owner: string; pie: Pie },
): Promise<Checked | string | undefined> {
  try {
    const source = parseSource(old.resolved === "bundled" ? `npm:${name}` : old.source, owner);
    const fetched = await fetcher.fetch(source);
    const { locked } = fetched;
    if (fetched.name !== name) return `its source now holds ${fetched.name}.`;
    if (source.kind === "npm" && locked.resolved !== "bundled" && lt(locked.version, old.version))
      return `the registry's newest is ${locked.version}, which is older.`;
    const isSame = fetcher.shelf.folderOf(name, locked) === fetcher.shelf.folderOf(name, old);
    if (isSame && locked.version === old.version) return undefined;
    if (
      source.kind === "npm" &&
      !locked.resolved &&
      locked.version === old.version &&
      locked.integrity !== old.integrity
    ) {
      return "the registry now has other content under the same version.";
    }
    return await check(fetched, pie);
  } catch (error) {
    if (error instanceof PieError && error.code === "wrong_kernel") return `${error.message} ${error.details.hint}`;
    if (error instanceof PieError && /^(source|package)_not_found$/.test(error.code)) return error.message;
    throw error;
  }
}

const versionOf = ({ version, resolved }: Locked): string =>
  version + (resolved?.includes("#") ? `#${resolved.split("#")[1]?.slice(0, 7)}` : "");
