import {
  type AssistantMessage,
  type Context,
  type Conversation,
  type Entry,
  estimateTokens,
  type Message,
  type Offer,
  Type,
  toContent,
} from "@pie/kernel";

export const Settings = Type.Object({
  auto: Type.Boolean({ default: true, description: "Compact without being asked." }),
  // Much later than this, the kernel has little of the window left to grant a reply.
  percent: Type.Number({ default: 70, minimum: 10, maximum: 90, description: "How full the window may get." }),
});

/** The share of the window that one tool result may take. */
export const RESULT_SHARE = 0.25;
/** The share that the system prompt and tools may take. */
export const FIXED_SHARE = 0.7;
/** What surrounds each message on the wire: its role, ids and names. */
const FRAME_TOKENS = 8;
/** In base64. No provider takes a larger one. */
const MAX_IMAGE_CHARS = 20e6;

export interface Size {
  /** The next request: the server's last count, and estimates for what followed. */
  tokens: number;
  /** How many of the server's tokens an estimated one has proved to be; at least 1. */
  scale: number;
}

type Tally = { entries: number; messages: number; estimate: number; counted?: { real: number; estimate: number } };

/** A reset or a fork gives the conversation a new array of messages, and so a new tally. */
const tallies = new WeakMap<readonly Message[], Tally>();
const offerSizes = new WeakMap<Offer, number>();

export const tokensOf = (message: Pick<Message, "content">): number => estimateTokens(message) + FRAME_TOKENS;
export const tokensInText = (text: string): number => estimateTokens({ content: toContent(text) });
export const isHugeImage = (part: Message["content"][number]): boolean =>
  part.type === "image" && part.data.length > MAX_IMAGE_CHARS;

export function tokensInOffer(offer: Offer | undefined): number {
  if (!offer) return 0;
  if (!offerSizes.has(offer)) offerSizes.set(offer, tokensInText(JSON.stringify(offer)));
  return offerSizes.get(offer) ?? 0;
}

export const limitOf = (window: number, { settings }: Context): number => (window * settings(Settings).percent) / 100;

/** Looks only at what is new since the last time. */
export function sizeOf({ messages, log }: Conversation): Size {
  const tally = tallies.get(messages) ?? { entries: 0, messages: 0, estimate: 0 };
  tallies.set(messages, tally);
  const fixed = tokensInOffer(log.last("offer"));
  const counted = lastCounted(log.branch, tally.entries);
  for (const message of messages.slice(tally.messages)) {
    tally.estimate += tokensOf(message);
    if (message !== counted) continue;
    const { input, cacheRead, cacheWrite, output, reasoning } = counted.usage;
    tally.counted = { real: input + cacheRead + cacheWrite + output + reasoning, estimate: fixed + tally.estimate };
  }
  [tally.entries, tally.messages] = [log.branch.length, messages.length];

  const estimate = fixed + tally.estimate;
  // A server that quietly drops what does not fit reports far too little.
  if (!tally.counted || tally.counted.real < tally.counted.estimate / 2) return { tokens: estimate, scale: 1 };
  const { real, estimate: then } = tally.counted;
  // A short exchange is mostly the server's own framing and hidden reasoning, which say nothing of the text.
  const scale = then < 1000 ? 1 : Math.min(4, Math.max(1, real / then));
  return { tokens: Math.ceil(real + (estimate - then) * scale), scale };
}

/** A reply that a reset kept still carries the count of the longer past, so the search ends there. */
function lastCounted(branch: readonly Entry[], from: number): AssistantMessage | undefined {
  for (let at = branch.length - 1; at >= from && branch[at]?.kind !== "reset"; at--) {
    const message = branch[at]?.kind === "message" ? (branch[at]?.data as Message) : undefined;
    if (message?.role === "assistant" && message.usage && !message.usage.estimated) return message;
  }
  return undefined;
}
