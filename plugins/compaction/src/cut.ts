import { estimateTokens, type Message } from "@pie/kernel";
import { isHugeImage, tokensOf } from "./gauge.ts";

export const CHARS_PER_TOKEN = 4;
/** Enough for the note that says what was cut. */
const NOTE_CHARS = 120;

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

/** The greatest size to which the largest can be held so that all fit the budget, while the small stay whole. */
export function fairShare(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return Math.max(0, Math.floor(share));
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/** Keeps the start and the end, where questions and verdicts are. */
export function cutText(text: string, chars: number): string {
  if (text.length <= Math.max(chars, NOTE_CHARS)) return text;
  const half = Math.max(0, Math.floor((chars - NOTE_CHARS) / 2));
  const note = `\n[${text.length - 2 * half} characters were cut here to fit the context window.]\n`;
  return (text.slice(0, half) + note + text.slice(text.length - half)).toWellFormed();
}

/** Shortens a message's text and drops its images, as far as need be. Calls stay whole. */
export function cutMessage<M extends Message>(message: M, tokens: number): M {
  if (tokensOf(message) <= tokens && !message.content.some(isHugeImage)) return message;
  const budget = tokens - tokensOf({ content: [] });
  // So many parts that even their notes would not fit are cut as one text.
  const parts = message.content.length * NOTE_CHARS > budget * CHARS_PER_TOKEN ? joined(message) : message.content;
  const sizes = parts.map((part) => estimateTokens({ content: [part] as Message["content"] }));
  const share = fairShare(sizes, budget);
  const content = parts.map((part, index) => {
    if (part.type === "text") return { type: "text", text: cutText(part.text, share * CHARS_PER_TOKEN) };
    const unfit = part.type === "image" && ((sizes[index] ?? 0) > share || isHugeImage(part));
    return unfit ? { type: "text", text: "[An image was left out to fit the context window.]" } : part;
  });
  // The model no longer has the whole file, so it must not be allowed to overwrite it.
  if ("seen" in message) return { ...message, content, seen: undefined };
  if (message.role !== "tool" || !message.details?.seen) return { ...message, content };
  return { ...message, content, details: { ...message.details, seen: undefined } };
}

/** Cuts the largest of the messages until all fit. */
export function cutMessages<M extends Message>(messages: readonly M[], tokens: number): M[] {
  const share = fairShare(messages.map(tokensOf), tokens);
  return messages.map((message) => cutMessage(message, share));
}

function joined({ content }: Message): Message["content"] {
  const texts = content.flatMap((part) => (part.type === "text" ? part.text : part.type === "image" ? "[image]" : []));
  return [{ type: "text", text: texts.join("\n") }, ...content.filter((part) => part.type === "toolCall")];
}
