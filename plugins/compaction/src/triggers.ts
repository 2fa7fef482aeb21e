import { type Context, type Message, type Offer, PieError, type View } from "@pie/kernel";
import { BRIM, compact, planFor } from "./compact.ts";
import { FIXED_SHARE, sizeOf, tokensInOffer, tokensInText } from "./gauge.ts";
import { modelOf } from "./model.ts";
import { grouped } from "./wording.ts";

const LARGER = "choose a model with a larger window, or correct its contextWindow in models.json";

/** Histories that could not be compacted. They are tried again only at the brim, not at every step. */
const postponed = new WeakSet<readonly Message[]>();
/** The last message of each request that overflowed and was compacted. */
const overflowed = new WeakSet<Message>();

/** Before a request that would pass the limit. */
export async function whenFull(given: readonly Message[], context: Context): Promise<void> {
  const { conversation, show, signal } = context;
  const { messages } = conversation;
  // Another plugin has rewritten the history, and the kernel is about to log that.
  if (messages.some((message, index) => message !== given[index])) return;
  const plan = planFor(await modelOf(context), sizeOf(conversation), context);
  if (plan.fixed > plan.model.contextWindow * FIXED_SHARE) {
    // No summary would help. The prompt is made afresh, and refused if it is still too large.
    if (conversation.offer) conversation.reset("The system prompt does not fit the window.");
    return;
  }
  const size = plan.size.tokens / plan.size.scale;
  const fits = size <= plan.window * BRIM;
  if (size <= plan.limit || (fits && postponed.has(messages))) return;
  try {
    const done = await compact(plan, context);
    if (!done) throw nothingShrank();
    show(done);
  } catch (error) {
    if (!fits || signal.aborted || !(error instanceof PieError)) throw error;
    postponed.add(messages);
    show({ type: "notice", level: "warning", text: error.message, hint: "Going on, since it still fits." });
  }
}

/** After the server has refused a request as too long. It compacts once for each. */
export async function onOverflow(error: PieError, context: Context): Promise<"retry" | undefined> {
  const { conversation, show } = context;
  const last = conversation.log.last("message");
  if (!last || overflowed.has(last)) {
    error.details.hint = `Compacting did not make it fit. Start a new conversation, ${LARGER}.`;
    return undefined;
  }
  overflowed.add(last);
  const model = await modelOf(context);
  const { tokens, scale } = sizeOf(conversation);
  // Whatever we believed, this much is a full window.
  const plan = planFor(model, { tokens, scale: scale * Math.max(1, model.contextWindow / tokens) }, context);
  const { offer } = conversation;
  if (offer && plan.fixed > plan.window * FIXED_SHARE) {
    conversation.reset("The system prompt does not fit the window.");
    throw promptTooLarge(offer, error);
  }
  const done = await compact(plan, context);
  if (!done) throw nothingShrank(error);
  show(done);
  return "retry";
}

export async function byHand(typed: string, context: Context): Promise<View> {
  const { conversation } = context;
  const model = await modelOf(context);
  const focus = (await context.optional("credentials"))?.redact(typed) ?? typed;
  let done: View | undefined;
  const { error } = await conversation.occupy(async (signal) => {
    const plan = planFor(model, sizeOf(conversation), context);
    const nothing: View = { type: "notice", level: "info", text: "There is too little to compact." };
    done = (await compact(plan, { ...context, signal }, { focus })) ?? nothing;
  });
  // What was queued meanwhile is part of the same run, but its failure is not ours.
  if (done) return done;
  if (error) throw new PieError(error.code, error.message, { hint: error.hint });
  throw new PieError("aborted", "Compaction was interrupted; the conversation is unchanged.");
}

export function promptTooLarge(offer: Offer, refusal?: PieError): PieError {
  const sizes = Object.entries({ ...offer.sections, "the tools": JSON.stringify(offer.tools) })
    .map(([name, text]) => ({ name, tokens: tokensInText(text) }))
    .sort((a, b) => b.tokens - a.tokens);
  const largest = sizes.slice(0, 3).map(({ name, tokens }) => `${name} (${grouped(tokens)})`);
  const text = `The system prompt and tools alone take about ${grouped(tokensInOffer(offer))} tokens, which leaves too little of the model's window to work in.`;
  return new PieError("prompt_too_large", refusal ? `${text} ${refusal.message}` : text, {
    hint: `The largest parts are ${largest.join(", ")}. Shorten them, ${LARGER}.`,
  });
}

function nothingShrank(refusal?: PieError): PieError {
  const text = "Compacting would not make the conversation any smaller.";
  return new PieError("overflow", refusal ? `${text} ${refusal.message}` : text, {
    hint: `Start a new conversation, ${LARGER}.`,
  });
}
