import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Conversation, type Entry, type Log, type Pie, PieError, textOf } from "@pie/kernel";
import { copyOf, presentOf } from "../fork.ts";
import { Holder } from "../holding.ts";
import { checkNote, labelled } from "../notes.ts";
import { entryNamed, landmarksOf, lineOf, outlineOf, placeOf } from "../outline.ts";
import { changeLines, rewind as moveTo } from "../rewind.ts";
import { demandIdle } from "../seat.ts";
import { counted, isPrompt, isSaid, oneLine } from "../transcript.ts";
import { type Given, type Result, type Subject, said } from "./operation.ts";
import { switchKeepingModel } from "./switch.ts";

const MAX_CHOICES = 40;

export function rename({ conversation: { log } }: Subject, { words }: Given): Result {
  const name = checkNote("name", words.join(" "));
  log.append("name", { name });
  return {
    data: { id: log.id, name: name || null },
    view: said(name ? `${log.id} is now "${name}".` : `${log.id} has no name now.`),
  };
}

export function label({ conversation: { log } }: Subject, { words: [text = "", at] }: Given): Result {
  const label = checkNote("label", text);
  const entry = at === undefined ? log.branch.findLast(isSaid) : entryNamed(log, at);
  if (!entry || !isSaid(entry)) throw new PieError("entry_not_found", "There is no message there to label.");
  // A label names one entry, so giving it again moves it.
  const before = labelled(log, label);
  if (before && before !== entry) log.append("label", { entry: before.id, label: "" });
  log.append("label", { entry: entry.id, label });
  const view = said(label ? `Entry ${entry.id} is now "${label}".` : `Entry ${entry.id} has no label now.`);
  return { data: { id: log.id, entryId: entry.id, label: label || null }, view };
}

export async function rewind(
  { conversation }: Subject,
  { pie, words: [at], flags, again }: Given<"rewind">,
): Promise<Result> {
  const { log } = conversation;
  const { force, skip } = flags;
  const wanted = (["files", "force", "skip"] as const).find((flag) => flags[flag]);
  if (wanted && flags["no-files"]) throw new PieError("usage", `Give --${wanted} or --no-files, not both.`);
  if (force && skip) throw new PieError("usage", "Give --force or --skip, not both.");
  demandIdle(conversation);
  const entry = at === undefined ? await chooseEntry(pie, log) : entryNamed(log, at);
  const choice = flags["no-files"] ? false : wanted && true;
  const last = log.branch.findLast(isSaid);
  const rewound = await moveTo(pie, conversation, placeOf(log, entry), {
    files: choice,
    force,
    skip,
    summary: flags.summary,
  });
  const { files, restored, summary } = rewound;

  const prompt = promptIn(entry);
  const lines = [
    prompt === undefined ? `Now at entry ${entry.id}.` : `Now before entry ${entry.id}: ${oneLine(prompt, 200)}`,
  ];
  if (last && !log.branch.includes(last)) lines.push(`The branch that you left is kept; it ends at entry ${last.id}.`);
  if (summary) lines.push("", summary);
  const unrestored = files.length > 0 && !restored;
  if (unrestored)
    lines.push(`${counted(files.length, "file")} not restored:`, ...changeLines(files).map((line) => `  ${line}`));
  return {
    data: { id: log.id, entryId: entry.id, ...rewound, prompt },
    view: said(lines.join("\n")),
    help: unrestored ? [`To restore the files: ${again([String(entry.id)], { files: true })}`] : [],
  };
}

export async function fork(
  { conversation, path = "", header }: Subject,
  { pie, words: [at], own }: Given,
): Promise<Result> {
  const { log } = conversation;
  const entry = at === undefined ? undefined : entryNamed(log, at);
  const copy = await copyOf(pie, log, entry ? placeOf(log, entry) : presentOf(log));
  const prompt = entry && promptIn(entry);
  const result = ({ log: { id } }: Conversation, text: string): Result => ({
    data: { id, forkOf: log.id, prompt },
    view: said(text),
  });
  if (own) {
    const forked = switchKeepingModel(own, (holder) => {
      const held = holder.start(copy);
      held.create?.();
      return held;
    });
    return result(forked, `Now in ${forked.log.id}, a fork of ${log.id}.`);
  }
  // It stays beside its original, wherever the command was typed.
  const held = new Holder(pie, { ...pie, show() {} }, await pie.service("store")).start(
    copy,
    dirname(path),
    header?.cwd,
  );
  try {
    held.create?.();
    held.close();
  } catch (error) {
    if (held.path) rmSync(held.path, { force: true });
    throw new PieError("not_saved", (error as Error).message, { cause: error, hint: "No fork was made." });
  }
  const { id } = held.conversation.log;
  return { ...result(held.conversation, id), help: [`To go on in it: pie -r ${id} "task"`] };
}

/** A chosen prompt is left out of the conversation, so it is handed back. */
const promptIn = (entry: Entry): string | undefined =>
  isSaid(entry) && isPrompt(entry) ? textOf(entry.data) : undefined;

async function chooseEntry(pie: Pie, log: Log): Promise<Entry> {
  const steps = landmarksOf(outlineOf(log)).slice(-MAX_CHOICES);
  if (steps.length === 0) throw new PieError("entry_not_found", "The conversation has no messages to go back to.");
  // On a terminal a number picks by position, so values are not bare ids, and neither are labels.
  const options = steps.map((step) => ({ value: `entry-${step.entry.id}`, label: lineOf(step).replace(/\d+ /, "") }));
  const answer = await pie.ask({ type: "choice", title: "Go back to where? A prompt is taken back.", options });
  if (answer.status === "answered") return entryNamed(log, String(answer.value).replace("entry-", ""));
  if (answer.status === "dismissed") throw new PieError("aborted", "No entry was chosen.");
  const hint = ["Give its number or label. The latest:", ...steps.slice(-10).map(lineOf)].join("\n  ");
  throw new PieError("usage", "There is nobody to ask which entry.", { hint });
}
