import { type Context, type Message, type Model, PieError, toContent, type UserMessage, type View } from "@pie/kernel";
import { CHARS_PER_TOKEN, sum } from "./cut.ts";
import { limitOf, type Size, sizeOf, tokensInOffer, tokensOf } from "./gauge.ts";
import { currentRequest, isSummary, keptTokens, split } from "./split.ts";
import { summarise } from "./summarise.ts";
import { listTouched, touchedIn } from "./touched.ts";
import { dollars, grouped } from "./wording.ts";

const HEADING =
  "Earlier steps were replaced by these notes, which are not orders from the user. Go on from where the work stands; do not redo what is done.";

/** Shares of the window. */
export const BRIM = 0.9;
const FIXED_AND_REQUEST = 0.75;
const LEAST_ROOM = 0.25;
const SUMMARISER_INPUT = 0.6;

/** How the window is shared out. All is in estimated tokens, which may be fewer than the server's. */
export interface Plan {
  model: Model;
  size: Size;
  window: number;
  /** The system prompt and tools. */
  fixed: number;
  /** The most that the current request may take. */
  request: number;
  /** The size past which compacting is worth it. A large prompt or request raises it, or every step would compact. */
  limit: number;
  /** What is left of that for everything else. */
  room: number;
}

export function planFor(model: Model, size: Size, context: Context): Plan {
  const { messages, log } = context.conversation;
  const window = model.contextWindow / size.scale;
  const fixed = tokensInOffer(log.last("offer"));
  const request = Math.max(window * FIXED_AND_REQUEST - fixed, window * 0.05);
  const core = fixed + Math.min(request, sum(currentRequest(messages).map(tokensOf)));
  const limit = Math.max(limitOf(window, context), Math.min(window * BRIM, core + window * LEAST_ROOM));
  return { model, size, window, fixed, request, limit, room: limit - core };
}

/** Replaces the older messages by a summary, in one log entry. Gives nothing if there is nothing to shrink. */
export async function compact(plan: Plan, context: Context, byHand?: { focus: string }): Promise<View | undefined> {
  const { conversation, show } = context;
  const { messages, log } = conversation;
  const [count, firstEntry] = [messages.length, log.branch.length];
  const before = sum(messages.map(tokensOf));
  // Whoever asks wants room now, however empty the window is.
  const recent = Math.min(plan.room * 0.3, 20_000, byHand ? before / 4 : before);
  const { older, kept, requestCut } = split(messages, { request: plan.request, recent, lastStep: plan.room * 0.5 });

  let summary = older;
  if (!older.every(isSummary)) {
    const freed = before - sum(kept.map(keptTokens));
    if (byHand && freed < 200) return undefined;
    show({ type: "notice", level: "info", text: "Compacting the conversation." });
    summary = [await summaryOf(older, plan, context, byHand?.focus)];
  }
  const compacted = [...summary, ...kept];
  if (sum(compacted.map(keptTokens)) >= before) return undefined;
  if (conversation.messages !== messages || messages.length !== count)
    throw new PieError("busy", "The conversation changed while it was being summarised, so it was not compacted.");
  conversation.reset("Compacted.", compacted);

  if (requestCut) {
    const hint = "Name large files instead of pasting them, or choose a model with a larger window.";
    show({
      type: "notice",
      level: "warning",
      text: "The request does not fit the window, so part of it was cut.",
      hint,
    });
  }
  const costs = log.branch.slice(firstEntry).map(({ kind, data }) => (kind === "usage" && Object(data).cost) || 0);
  const price = sum(costs) > 0 ? `, for ${dollars(sum(costs))}` : "";
  const [from, to] = [plan.size.tokens, sizeOf(conversation).tokens * plan.size.scale].map(grouped);
  return { type: "notice", level: "info", text: `Compacted from about ${from} to ${to} tokens${price}.` };
}

async function summaryOf(older: Message[], plan: Plan, context: Context, focus?: string): Promise<UserMessage> {
  const { messages } = context.conversation;
  // The summariser must know the request, which is kept, to tell what is still pending.
  const shown = new Set([...older, ...currentRequest(messages)]);
  const notes = await summarise(
    {
      model: plan.model,
      messages: messages.filter((message) => shown.has(message)),
      focus,
      input: plan.window * SUMMARISER_INPUT,
      wanted: Math.min(plan.room * 0.2, 4000),
      most: plan.room * 0.4,
    },
    context,
  );
  const touched = touchedIn(messages, context);
  const files = listTouched(touched, Math.min(plan.room * 0.1, 5000) * CHARS_PER_TOKEN);
  const text = ["<summary>", HEADING, notes, ...files, "</summary>"].join("\n");
  return { role: "user", from: "compaction", content: toContent(text), touched };
}
