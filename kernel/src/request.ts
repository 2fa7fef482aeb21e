import { PieError } from "./errors.ts";
import type { Run } from "./loop.ts";
import { estimateTokens, toContent } from "./messages.ts";
import type { ModelRequest, ToolSpec } from "./model.ts";
import { Outgoing } from "./outgoing.ts";
import type { Offer } from "./plugin.ts";

const GONE = "No longer applies.";
const fitted = new WeakMap<object, Outgoing>();

/** The next request. It extends the one before, unless a reset was logged between them. */
export async function buildRequest(run: Run): Promise<ModelRequest> {
  const { conversation, hooks, history, scope } = run;
  await refineHistory(run);
  const tools = [...run.plugins.offered("tools")]
    .map(([name, { declared }]) => ({ name, description: declared.description, input: declared.input }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const first: Offer = conversation.aside
    ? { sections: { aside: conversation.aside }, tools: [] }
    : { sections: {}, tools };
  const offer = settleOffer(run, await hooks.refine("request", first, scope));

  const { model, thinking } = conversation;
  if (!model) throw new PieError("no_model", "This conversation has no model.");
  const { messages } = history.sync();
  let outgoing = fitted.get(conversation);
  if (outgoing?.history !== messages || outgoing.model !== model) {
    outgoing = new Outgoing(messages, model);
    outgoing.tokens = estimateTokens({ content: toContent(JSON.stringify(offer)) });
    fitted.set(conversation, outgoing);
  }
  const inputTokens = (conversation.inputTokens = outgoing.sync().tokens);
  const system = Object.values(offer.sections).filter(Boolean).join("\n\n");
  // Some servers refuse a request whose input and greatest output would not fit the window together.
  const maxTokens = Math.min(model.maxTokens, Math.max(2048, model.contextWindow - Math.ceil(inputTokens * 1.3)));
  return { model, system, tools: offer.tools, messages: outgoing.messages, maxTokens, thinking };
}

async function refineHistory({ conversation, hooks, scope, record }: Run): Promise<void> {
  const given = conversation.messages;
  const refined = await hooks.refine("context", given, scope);
  if (refined === given) return;
  if (given.some((message, i) => message !== refined[i])) conversation.reset("A plugin rewrote the context.", refined);
  else for (const message of refined.slice(given.length)) record(message);
}

/** Logs the first offer as it is. After that, changed sections become a message, and only new tools force a reset. */
function settleOffer({ conversation, history, record }: Run, wanted: Offer): Offer {
  const { offer, sections } = history.sync();
  if (!offer || !wanted.tools.every((tool) => offer.tools.some((known) => sameTool(known, tool)))) {
    // Replies with no offer before them mean that its entry was lost.
    const replied = history.messages.some((message) => message.role === "assistant");
    if (offer || (replied && !conversation.log.last("reset"))) conversation.reset("The tools changed.");
    conversation.log.append("offer", wanted);
    return wanted;
  }
  const changes = Object.keys({ ...sections, ...wanted.sections })
    .map((name) => [name, wanted.sections[name] ?? ""] as const)
    .filter(([name, text]) => text !== (sections[name] ?? ""));
  if (changes.length > 0) {
    const updates = changes.map(([name, text]) => `<system-update of="${name}">\n${text || GONE}\n</system-update>`);
    const content = toContent(updates.join("\n"));
    record({ role: "user", from: "kernel", content, sections: Object.fromEntries(changes) });
  }
  return offer;
}

const sameTool = (a: ToolSpec, b: ToolSpec): boolean =>
  a.name === b.name && (a.input === b.input || JSON.stringify(a.input) === JSON.stringify(b.input));
