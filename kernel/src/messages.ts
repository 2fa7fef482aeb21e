export type TextPart = { type: "text"; text: string };
/** `data` is base64. */
export type ImagePart = { type: "image"; mimeType: string; data: string };
/** `opaque` is what the provider needs to replay the block, such as its signature. */
export type ThinkingPart = { type: "thinking"; text: string; opaque?: Record<string, unknown> };
/** A call with a `defect` (cut off, or not JSON) is answered with that defect and never runs. */
export type CallPart = { type: "toolCall"; id: string; name: string; args: Record<string, unknown>; defect?: string };
export type Content = (TextPart | ImagePart)[];

/** Token counts that do not overlap: their sum is the size of the exchange. */
export interface Usage {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  reasoning: number;
  /** In US dollars; absent when the model's price is unknown. */
  cost?: number;
  /** The server reported nothing, so these figures are ours. */
  estimated?: true;
}

export interface UserMessage {
  role: "user";
  content: Content;
  /** The plugin that wrote it; absent when a person did. */
  from?: string;
  /** The prompt sections that it updates; an empty one is withdrawn. */
  sections?: Record<string, string>;
}

export interface AssistantMessage {
  role: "assistant";
  content: (TextPart | ThinkingPart | CallPart)[];
  provider: string;
  model: string;
  /** After "pause" the request is sent again. A reply that ends in "error" is announced but never logged. */
  stop: "end" | "length" | "refusal" | "pause" | "aborted" | "error";
  usage: Usage;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: Content;
  isError?: boolean;
  /** For people; the model never sees it. */
  view?: View;
  /** For plugins and programs; the model never sees it. */
  details?: Record<string, unknown>;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** Something to show. Plugins describe it; hosts draw it, and keep its text as text. */
export type View =
  | {
      type: "notice";
      level: "info" | "warning" | "error";
      text: string;
      hint?: string /** Ends a countdown. */;
      until?: number;
    }
  | { type: "text" | "markdown"; text: string }
  | { type: "diff"; path: string /** Unified hunks. */; patch: string }
  | { type: "list"; items: string[] }
  | { type: "table"; columns: string[]; rows: string[][] };

export const toContent = (content: string | Content): Content =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

export const isContent = (content: unknown): content is Content =>
  Array.isArray(content) &&
  content.every((part) => typeof (part?.type === "image" ? part.data : part?.text) === "string");

export const textOf = (message: Pick<Message, "content">): string =>
  message.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

export const callsOf = (message: AssistantMessage): CallPart[] =>
  message.content.filter((part) => part.type === "toolCall");

/** A rough count: four characters to a token, and a flat rate for an image. */
export function estimateTokens(message: Pick<Message, "content">): number {
  let chars = 0;
  for (const part of message.content) {
    if (part.type === "image") chars += 6000;
    else chars += part.type === "toolCall" ? JSON.stringify(part.args).length : part.text.length;
  }
  return Math.ceil(chars / 4);
}
