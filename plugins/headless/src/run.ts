import type {} from "@pie/attachments";
import type { Output, Start } from "@pie/cli";
import {
  blame,
  type Conversation,
  type Pie,
  PieError,
  type RunResult,
  Type,
  textOf,
  toContent,
  type UserMessage,
  type View,
} from "@pie/kernel";
import { compact } from "./events.ts";
import { Flags } from "./flags.ts";
import { liveText, showProgress } from "./progress.ts";
import { spending } from "./spending.ts";
import { readTask } from "./task.ts";

type Format = "text" | "raw" | "result" | "events";
const JsonFlag = Type.Object({ json: Type.Optional(Type.Boolean()) });

/** Does one task. Only the answer, or JSON, goes to standard output. */
export async function runTask(start: Start, pie: Pie, mode: "text" | "events"): Promise<number> {
  const { output, open } = start;
  const format = formatOf(pie, mode);
  const { text: task, typed, late } = await readTask(start, pie);
  const show = (view: View): void => output.json({ type: "show", view });
  const live = format === "text" && output.terminal.stdout;
  let conversation: Conversation;
  let before = 0;
  const follow = (next: Conversation): void => {
    conversation = next;
    before = next.log.branch.length;
    if (live) next.subscribe(liveText(output));
    if (format === "text" && output.terminal.stderr) next.subscribe((event) => showProgress(event, output));
    if (format !== "events") return;
    const full = pie.flags(Flags)["event-detail"] === "full";
    output.json({ type: "session", id: next.log.id });
    next.subscribe((event) => output.json(full ? event : compact(event)));
  };
  conversation = await open(format === "events" ? { show } : {}, follow);
  follow(conversation);

  late?.then(
    (text) => text.trim() && conversation.steer({ role: "user", content: toContent(text), typed: "" }),
    (error: unknown) => conversation.abort(blame(error)),
  );
  const slash = conversation.slash(task);
  const view = await slash;
  // A slash command may leave a run going.
  if (slash && !conversation.running) return printView(view, output, format);
  if (view) pie.show(view);
  const message: UserMessage = { role: "user", content: toContent(task.toWellFormed()), typed };
  const result = await (conversation.running ?? conversation.prompt(typed === task ? task : message));
  const failure = failureOf(result);
  const answer = result.status === "done" && result.reply ? textOf(result.reply) : "";
  if (format === "raw") output.write(answer);
  if (format === "text" && !live && answer) output.write(answer.endsWith("\n") ? answer : `${answer}\n`);
  if (format === "result") {
    output.json({ v: 1, ok: !failure, kind: "chat", error: failure, data: summary(conversation, before, answer) });
    return failure ? 1 : 0;
  }
  if (failure) throw failure;
  if (!answer.trim()) pie.show({ type: "notice", level: "warning", text: "The model ended without an answer." });
  return 0;
}

function formatOf(pie: Pie, mode: "text" | "events"): Format {
  const flags = pie.flags(Flags);
  const asked: Format[] = [];
  if (mode === "events" || flags["json-events"]) asked.push("events");
  if (flags["json-output"] || pie.flags(JsonFlag).json) asked.push("result");
  if (flags["raw-output"]) asked.push("raw");
  if (asked.length > 1) throw new PieError("usage", "Give only one of --raw-output, --json-output and --mode json.");
  return asked[0] ?? "text";
}

/** A script must be able to tell a whole answer from anything less. */
function failureOf({ status, error, reply }: RunResult): PieError | undefined {
  if (error) {
    const { code, message, ...details } = error;
    return new PieError(code, message, details);
  }
  if (status === "aborted") return new PieError("aborted", "The task was interrupted.");
  if (reply?.stop === "refusal") return new PieError("refusal", "The model refused the task.");
  if (reply?.stop !== "length") return undefined;
  return new PieError("length", "The answer was cut off at the model's output limit.", {
    hint: 'To go on: pie -c "continue"',
  });
}

function summary({ log, model }: Conversation, start: number, text: string): object {
  return {
    text,
    sessionId: log.id,
    model: model && `${model.provider}/${model.id}`,
    ...spending(log.branch.slice(start)),
  };
}

function printView(view: View | void, output: Output, format: Format): number {
  if (format === "result") output.json({ v: 1, ok: true, kind: "chat", data: { view } });
  else if (view && format === "events") output.json({ type: "show", view });
  else if (view) output.view(view);
  return 0;
}
