import { type Pie, PieError } from "@pie/kernel";
import { digestFile, nameOf, titleOf } from "./digest.ts";
import { allFolders, folderFor, type Stored, storedIn } from "./folder.ts";
import { sameNote } from "./notes.ts";
import { isoTime, localTime, oneLine } from "./transcript.ts";

/** So that the first word of a task is not taken for the start of an id. */
const SHORTEST_PREFIX = 4;

/** The file of an id, a name, or an id's start or random end. This folder's conversations come first. */
export async function find(pie: Pie, given: string): Promise<string> {
  const [own = "", ...others] = allFolders(pie);
  const here = storedIn([own]);
  const exact = here.find(({ id }) => id === given);
  if (exact) return exact.path;
  const elsewhere = storedIn(others);
  const isPart = ({ id }: Stored): boolean => given.length >= SHORTEST_PREFIX && id.startsWith(given);
  // A piece that can only be of an id that pie made is tried first, since finding a name means opening files.
  const isMade = ({ id }: Stored): boolean =>
    /^\d{8}-/.test(given) ? id.startsWith(given) : /^\d{8}-\d{6}-(\w+)$/.exec(id)?.[1] === given;
  const attempts = [
    () => elsewhere.filter(({ id }) => id === given),
    () => here.filter(isMade),
    () => elsewhere.filter(isMade),
    () => named(pie, here, given),
    () => here.filter(isPart),
    () => named(pie, elsewhere, given),
    () => elsewhere.filter(isPart),
  ];
  for (const attempt of attempts) {
    const [first, ...more] = await attempt();
    if (!first) continue;
    if (more.length === 0) return first.path;
    const hint = await listing(pie, "Give one of these ids:", [first, ...more]);
    throw new PieError("session_ambiguous", `"${given}" fits ${more.length + 1} conversations.`, { hint });
  }
  const hint = "pie sessions list --all shows what there is.";
  throw new PieError("session_not_found", `No conversation has the id or name "${oneLine(given, 100)}".`, { hint });
}

async function named(pie: Pie, among: Stored[], name: string): Promise<Stored[]> {
  const found: Stored[] = [];
  for (const stored of among) if (sameNote(await nameOf(pie, stored.path), name)) found.push(stored);
  return found;
}

/** Asks which of this folder's latest conversations to open. */
export async function choose(pie: Pie, signal?: AbortSignal, except?: string): Promise<string> {
  const latest = storedIn([folderFor(pie)])
    .filter(({ id }) => id !== except)
    .slice(0, 20);
  if (latest.length === 0) {
    const hint = "pie sessions list --all shows those of other folders.";
    throw new PieError("session_not_found", "There is no earlier conversation in this folder.", { hint });
  }
  const options = await Promise.all(latest.map(async (one) => ({ value: one.id, label: await lineFor(pie, one) })));
  const answer = await pie.ask({ type: "choice", title: "Which conversation?", options }, signal);
  const chosen = answer.status === "answered" && latest.find(({ id }) => id === answer.value);
  if (chosen) return chosen.path;
  if (answer.status !== "unavailable") throw new PieError("aborted", "No conversation was chosen.");
  const hint = await listing(pie, "Give its id or name. The latest:", latest);
  throw new PieError("usage", "There is nobody to ask which conversation.", { hint });
}

const lineFor = async (pie: Pie, { path, time }: Stored): Promise<string> =>
  `${localTime(isoTime(time))}  ${oneLine(titleOf(await digestFile(pie, path)), 60)}`;

async function listing(pie: Pie, heading: string, stored: Stored[]): Promise<string> {
  const lines = stored.slice(0, 10).map(async (one) => `${one.id}  ${await lineFor(pie, one)}`);
  return [heading, ...(await Promise.all(lines))].join("\n  ");
}
