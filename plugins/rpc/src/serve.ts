import type { Start } from "@pie/cli";
import {
  blame,
  type Conversation,
  conform,
  type Event,
  type Host,
  isObject,
  messageOf,
  type Pie,
  PieError,
} from "@pie/kernel";
import { linesOf, MAX_LINE_MB } from "./lines.ts";
import { Questions } from "./questions.ts";
import { REQUESTS, type Served } from "./requests.ts";

/** Answers each line of standard input. When that ends, work in hand is finished first. */
export async function serve({ words, output, signal, open }: Start, pie: Pie): Promise<number> {
  if (words.length > 0) throw new PieError("usage", "--mode rpc takes its tasks on standard input, not as arguments.");
  const send = (line: object): void => output.json(line);
  const questions = new Questions(send);
  const relay = (event: Event): void => {
    send(event);
    if (event.type === "agent_end" && event.error) send({ type: "error", ...event.error });
  };
  const follow = (next: Conversation): void => {
    Object.assign(next.queueModes, served.conversation.queueModes);
    served.conversation = next;
    next.subscribe(relay);
    send({ type: "session", id: next.log.id });
  };
  // No answer is read until the conversation is open.
  let listening = false;
  const ask: Host["ask"] = async (question, own) =>
    listening ? questions.ask(question, own) : { status: "unavailable" };
  const conversation = await open({ ask, show: (view) => send({ type: "show", view }) }, follow);
  conversation.subscribe(relay);
  listening = true;

  const served: Served = { pie, conversation, questions };
  const pending = new Set<Promise<unknown>>();
  signal.addEventListener("abort", () => process.stdin.destroy());
  try {
    for await (const line of linesOf(process.stdin)) {
      if (line?.trim() === "") continue;
      const answered: Promise<unknown> = respond(line, served, send).then(() => pending.delete(answered));
      pending.add(answered);
      // Requests take effect in order, but one that waits must not hold up the answer or abort that would end its wait.
      await Promise.race([answered, new Promise((resolve) => setImmediate(resolve))]);
      await served.aborting;
    }
  } finally {
    questions.end();
    await Promise.all(pending);
    await served.conversation.running;
  }
  return 0;
}

async function respond(line: string | undefined, served: Served, send: (line: object) => void): Promise<void> {
  const head: Record<string, unknown> = { type: "response" };
  try {
    const { id, type, ...fields } = parse(line);
    Object.assign(head, { id, command: type });
    const request = typeof type === "string" && Object.hasOwn(REQUESTS, type) ? REQUESTS[type] : undefined;
    if (!request) throw new PieError("unknown_request", `"type" must be one of ${Object.keys(REQUESTS).join(", ")}.`);
    const data = request.handle(conform(request.fields, fields), served);
    // Not awaiting a plain value puts a prompt's response ahead of its events.
    send({ ...head, success: true, data: data instanceof Promise ? await data : data });
  } catch (error) {
    send({ ...head, success: false, error: blame(error).toJSON() });
  }
}

function parse(line: string | undefined): Record<string, unknown> {
  if (line === undefined) throw new PieError("invalid", `A line may have at most ${MAX_LINE_MB} MB.`);
  try {
    const request: unknown = JSON.parse(line);
    if (isObject(request)) return request;
    throw new Error("it is not an object");
  } catch (error) {
    throw new PieError("invalid_json", `Cannot read the line: ${messageOf(error)}`);
  }
}
