import type { TSchema } from "@sinclair/typebox";
import type { AssistantMessage, TextPart, ThinkingPart, ToolMessage, Usage, UserMessage } from "./messages.ts";

/** US dollars for a million tokens. */
export type Prices = Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;
export type Thinking = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface Model {
  provider: string;
  id: string;
  /** The key under which a plugin's `providers` speaks to this model. */
  api: string;
  baseUrl: string;
  input: ("text" | "image")[];
  contextWindow: number;
  maxTokens: number;
  reasoning?: boolean;
  /** The last tier that a request's input exceeds replaces the base prices. */
  cost?: Prices & { tiers?: (Prices & { inputTokensAbove: number })[] };
  headers?: Record<string, string>;
  /** The server's quirks; each provider documents the ones it knows. */
  compat?: Record<string, unknown>;
}

export type ToolSpec = { name: string; description: string; input: TSchema };

/** A message as sent: never empty, and the results of one reply's calls come together, right after it. */
export type SentMessage = UserMessage | AssistantMessage | { role: "tool"; results: ToolMessage[] };

export interface ModelRequest {
  model: Model;
  system: string;
  tools: readonly ToolSpec[];
  /**
   * Fit for this model: call ids are short, legal and unique, and thinking is the model's own. It is the same array,
   * only longer, for as long as system, tools and model stand, so a provider may keep what it made of each message.
   */
  messages: readonly SentMessage[];
  maxTokens: number;
  /** Absent leaves it to the model. */
  thinking?: Thinking;
}

/** A part while it streams. A call's `text` is its arguments as JSON. */
export type OpenPart = TextPart | ThinkingPart | { type: "toolCall"; id: string; name: string; text: string };

/** Where a provider puts the reply. It grows text through `append`, and may set any other field of a part itself. */
export interface Reply {
  open<P extends OpenPart>(part: P): P;
  append(part: OpenPart, delta: string): void;
}

export type ReplyEnd = { stop: "end" | "length" | "refusal" | "pause"; usage?: Usage };
