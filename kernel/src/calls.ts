import { blame, messageOf, PieError } from "./errors.ts";
import type { Run } from "./loop.ts";
import { type CallPart, type Content, isContent, type ToolMessage, toContent } from "./messages.ts";
import type { Call, ToolResult } from "./plugin.ts";
import { conform, isObject } from "./schema.ts";
import { untilAborted } from "./waiting.ts";

/** How long an aborted tool has to stop and say what it did. */
const GRACE_MS = 3000;
const MOVED = "Not run: its target changed while the call was being checked.";
const NOT_RUN = "Not run: the user interrupted.";

type Prepared = { call: Call; perform(): Promise<string | ToolResult> };

/** Runs a reply's calls in order, neighbouring read-only ones together, and logs one result for each. */
export async function runCalls(run: Run, parts: CallPart[]): Promise<void> {
  let earlier: Promise<unknown> = Promise.resolve();
  for (const part of parts) {
    const prepared = await prepare(run, part);
    const alone = !prepared.call.effects?.every((effect) => effect.kind === "read");
    if (alone) await earlier;
    earlier = Promise.all([finish(run, prepared), earlier]).then(([result]) => run.record(result));
    if (alone) await earlier;
  }
  await earlier;
}

/** Takes one call through the hooks, and gives its result without logging it. */
export const runCall = async (run: Run, part: CallPart): Promise<ToolMessage> => finish(run, await prepare(run, part));

async function prepare(run: Run, { id, name, args, defect }: CallPart): Promise<Prepared> {
  const { hooks, scope } = run;
  let call: Call = { id, name, args };
  try {
    if (scope.signal.aborted) throw new PieError("aborted", NOT_RUN);
    if (defect) throw new PieError("invalid", defect);
    call = { ...(await hooks.refine("call", call, scope)), id, effects: undefined };
    const offered = run.conversation.aside ? undefined : run.plugins.offered("tools").get(call.name);
    if (!offered) throw new PieError("unknown_tool", `There is no tool named "${call.name}".`);
    const { code: tool, pie } = await offered.load();
    const update = (delta: string): void => run.emit({ type: "tool_execution_update", callId: id, delta });
    const context = { ...pie, ...scope, update };
    const valid = validArgs(call, tool.input);
    const effects = (): Call["effects"] => tool.effectsOf?.(valid, context) ?? tool.effects?.map((kind) => ({ kind }));
    const checked = (call = freeze({ ...call, args: valid, effects: effects() }));
    const perform = async (): Promise<string | ToolResult> => {
      const denial = scope.signal.aborted ? undefined : await hooks.consult("gate", checked, scope);
      if (scope.signal.aborted) throw new PieError("aborted", NOT_RUN);
      if (denial) throw new PieError("denied", `Denied: ${denial.deny}`);
      // While a gate waited for the user, a link may have been pointed elsewhere.
      if (JSON.stringify(effects()) !== JSON.stringify(checked.effects)) throw new PieError("denied", MOVED);
      const running = Promise.resolve().then(() => tool.run(valid, context));
      return untilAborted(running, scope.signal, GRACE_MS).catch((error: unknown) => {
        if (!scope.signal.aborted) throw blame(error, offered.plugin);
        throw new PieError("aborted", "Interrupted by the user. The call may have had effects.");
      });
    };
    return { call, perform };
  } catch (error) {
    return { call: { ...call, effects: [] }, perform: () => Promise.reject(blame(error)) };
  }
}

function validArgs({ name, args }: Call, schema: Parameters<typeof conform>[0]): unknown {
  try {
    return conform(schema, args);
  } catch (error) {
    const message = `Wrong arguments for ${name}. ${messageOf(error)}\nSchema: ${JSON.stringify(schema)}`;
    throw new PieError("invalid", message);
  }
}

async function finish(run: Run, prepared: Prepared): Promise<ToolMessage> {
  const { call } = prepared;
  const asMessage = (output: unknown): ToolMessage => {
    const { content, ...rest } = isObject(output) && "content" in output ? output : { content: output };
    const storable: object = JSON.parse(JSON.stringify(rest));
    return { role: "tool", callId: call.id, name: call.name, ...storable, content: wellFormed(content) };
  };
  const asError = (thrown: unknown): ToolMessage => {
    const error = blame(thrown);
    if (error.cause) run.scope.log(error);
    return asMessage({ content: [error.message, error.details.hint].filter(Boolean).join(" "), isError: true });
  };
  run.emit({ type: "tool_execution_start", callId: call.id, name: call.name, args: call.args });
  const raw = await prepared.perform().then(asMessage).catch(asError);
  const result = await run.hooks
    .refine("result", { call, result: raw }, run.scope)
    .then((refined) => ({ ...asMessage(refined.result), callId: call.id }))
    .catch(asError);
  run.emit({ type: "tool_execution_end", result });
  return result;
}

/** Plugins without types return all sorts of things, and whatever is logged must be fit to send for ever. */
function wellFormed(content: unknown): Content {
  if (typeof content === "string") return toContent(content.toWellFormed());
  if (!isContent(content)) return toContent(JSON.stringify(content) ?? "");
  return content.map((part) => (part.type === "image" ? part : { type: "text", text: part.text.toWellFormed() }));
}

function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}
