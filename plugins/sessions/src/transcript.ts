import {
  type CallPart,
  type Content,
  callsOf,
  type Entry,
  isObject,
  type Message,
  textOf,
  type Usage,
} from "@pie/kernel";

export type Said = Entry<Message>;

/** A message of the conversation itself, rather than an update of its system prompt. */
export const isSaid = (entry: Entry): entry is Said => entry.kind === "message" && !Object(entry.data).sections;

/** What a person wrote. */
export const isPrompt = (entry: Entry): boolean => isSaid(entry) && entry.data.role === "user" && !entry.data.from;

export function cut(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export const oneLine = (text: string, chars: number): string =>
  cut(
    text
      .trimStart()
      .slice(0, chars * 20)
      .replace(/\s+/g, " ")
      .trim(),
    chars,
  );

/** Such as "read src/app.ts". */
export function callLine({ name, args }: CallPart): string {
  const subject = Object.values(args).find((value) => typeof value === "string") ?? "";
  return oneLine(`${name} ${subject}`, 100);
}

const isAttached = (part: Content[number]): boolean => part.type === "text" && part.text.startsWith("<file path=");

export function gistOf(message: Message, chars: number): string {
  const calls = message.role === "assistant" ? callsOf(message).map(callLine).join(", ") : "";
  // Attached files follow what was typed, each in a part of its own.
  const content =
    message.role === "user" ? message.content.filter((part, i) => i === 0 || !isAttached(part)) : message.content;
  return oneLine(
    textOf({ content }).trim() || calls || (message.content[0] ? `(${message.content[0].type})` : ""),
    chars,
  );
}

export function speakerOf(message: Message): string {
  if (message.role === "user") return message.from ?? "you";
  return message.role === "tool" ? message.name : "pie";
}

export const isoTime = (time: unknown): string | null => (typeof time === "number" ? new Date(time).toJSON() : null);

/** In the user's time zone, such as 2027-01-02 14:52. */
export function localTime(iso: unknown): string {
  const time = new Date(String(iso));
  return (
    isoTime(time.getTime() - time.getTimezoneOffset() * 60_000)
      ?.slice(0, 16)
      .replace("T", " ") ?? ""
  );
}

export const counted = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;

export interface Spent {
  tokens: number;
  /** In US dollars, of the requests whose price is known; absent if none is. */
  cost?: number;
}

/** Replies carry a `usage`. A plugin that asks the model something itself logs one too, or an entry of that kind. */
export function spentOn(entries: Iterable<Entry>): Spent {
  const spent: Spent = { tokens: 0 };
  for (const { kind, data } of entries) {
    const usage: unknown = kind === "usage" ? data : Object(data).usage;
    if (!isObject(usage)) continue;
    const { input, cacheRead, cacheWrite, output, reasoning, cost } = usage as Partial<Usage>;
    for (const tokens of [input, cacheRead, cacheWrite, output, reasoning]) spent.tokens += Number(tokens) || 0;
    if (typeof cost === "number") spent.cost = (spent.cost ?? 0) + cost;
  }
  return spent;
}

export function spentLine({ tokens, cost }: Spent): string {
  const price = cost === undefined ? "" : ` · $${cost.toFixed(cost < 1 ? 4 : 2)}`;
  return counted(tokens, "token") + price;
}
