import { blame, messageOf, PieError } from "./errors.ts";
import type { Run } from "./loop.ts";
import { type AssistantMessage, type CallPart, estimateTokens, type Usage } from "./messages.ts";
import type { Model, OpenPart, Reply } from "./model.ts";
import { buildRequest } from "./request.ts";
import { isObject } from "./schema.ts";
import { untilAborted } from "./waiting.ts";

const ESTIMATE = { cacheRead: 0, cacheWrite: 0, reasoning: 0, estimated: true } as const;

/** Gets the model's next reply into the log, trying again for as long as a `failure` tap says so. */
export async function respond(run: Run): Promise<AssistantMessage> {
  for (let attempt = 1; ; attempt++) {
    const outcome = await stream(run);
    if (!(outcome instanceof PieError)) return outcome;
    if (!(await run.hooks.consult("failure", { error: outcome, attempt }, run.scope))) throw outcome;
  }
}

async function stream(run: Run): Promise<AssistantMessage | PieError> {
  const { emit, scope } = run;
  const request = await buildRequest(run);
  const { model } = request;
  const provider = run.plugins.offered("providers").get(model.api);
  if (!provider) return new PieError("no_provider", `No enabled plugin speaks "${model.api}".`);
  const { code: speak, pie } = await provider.load();
  scope.signal.throwIfAborted();

  const parts: OpenPart[] = [];
  let listening = true;
  const reply: Reply = {
    open: (part) => (parts.push(part), part),
    append(part, delta) {
      if (!listening || !delta || scope.signal.aborted) return;
      part.text += delta;
      emit({ type: "message_update", index: parts.lastIndexOf(part), part: part.type, delta });
    },
  };
  const finish = (stop: AssistantMessage["stop"], kept: OpenPart[], reported?: Usage): AssistantMessage => {
    listening = false;
    const content = close(kept, stop);
    const usage = reported ?? { ...ESTIMATE, input: run.conversation.inputTokens, output: estimateTokens({ content }) };
    return { role: "assistant", content, provider: model.provider, model: model.id, stop, usage: priced(usage, model) };
  };

  emit({ type: "message_start", role: "assistant" });
  let message: AssistantMessage;
  try {
    const { stop, usage } = await untilAborted(speak(request, reply, { ...pie, ...scope }), scope.signal);
    scope.signal.throwIfAborted();
    message = finish(stop, parts, usage);
  } catch (error) {
    const text = parts.filter((part) => part.type === "text");
    if (!scope.signal.aborted) {
      emit({ type: "message_end", message: finish("error", text) });
      return blame(error, provider.plugin);
    }
    message = finish("aborted", text);
  }
  emit({ type: "message_end", message, entryId: run.conversation.log.append("message", message).id });
  return message;
}

function close(parts: OpenPart[], stop: AssistantMessage["stop"]): AssistantMessage["content"] {
  const ids = new Set<string>();
  return parts.flatMap((part, index): AssistantMessage["content"] => {
    if (part.type === "thinking") return part.text || part.opaque ? [{ ...part, text: part.text.toWellFormed() }] : [];
    if (part.type === "text") return part.text ? [{ type: "text", text: part.text.toWellFormed() }] : [];
    if (stop === "refusal") return [];
    const id = part.id && !ids.has(part.id) ? part.id : `${part.id || "call"}_${index}`;
    ids.add(id);
    const cutOff = stop === "length" && index === parts.length - 1;
    const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    const defect = "Not run: the reply was cut off before this call was complete. Send it in smaller pieces.";
    return [{ type: "toolCall", id, name, ...(cutOff ? { args: {}, defect } : parseArgs(part.text)) }];
  });
}

function parseArgs(json: string): Pick<CallPart, "args" | "defect"> {
  try {
    let args: unknown = JSON.parse(json.trim() || "{}", wellFormed);
    if (typeof args === "string") args = JSON.parse(args, wellFormed);
    return isObject(args) ? { args } : { args: {}, defect: "Not run: the arguments must be a JSON object." };
  } catch (error) {
    const defect = `Not run: the arguments are not valid JSON (${messageOf(error)}). In a string, write a backslash as \\\\.`;
    return { args: {}, defect: defect.toWellFormed() };
  }
}

const wellFormed = (_key: string, value: unknown): unknown =>
  typeof value === "string" ? value.toWellFormed() : value;

function priced(usage: Usage, { cost }: Model): Usage {
  if (!cost) return usage;
  const { input, cacheRead, cacheWrite, output, reasoning } = usage;
  const price = cost.tiers?.findLast((tier) => input + cacheRead + cacheWrite > tier.inputTokensAbove) ?? cost;
  const inputCost = input * price.input + cacheRead * price.cacheRead + cacheWrite * price.cacheWrite;
  return { ...usage, cost: (inputCost + (output + reasoning) * price.output) / 1e6 };
}
