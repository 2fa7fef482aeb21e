import type { CallPart, Entries, Entry, Log, Message, ToolMessage } from "@pie/kernel";
import type { Digest } from "../digest.ts";
import { counted, isoTime, oneLine, spentLine, spentOn } from "../transcript.ts";

/** Control characters and those that reorder text, made visible. */
export const visible = (text: unknown): string =>
  String(text)
    .replaceAll("\r\n", "\n")
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (char) => {
      const code = char.charCodeAt(0);
      return code < 0x20
        ? String.fromCharCode(0x2400 + code)
        : `‹U+${code.toString(16).toUpperCase().padStart(4, "0")}›`;
    });

export const utcTime = (time: unknown): string => isoTime(time)?.replace(/T(\d\d:\d\d).*/, " $1 UTC") ?? "";

export type About = Digest & { title: string };

export function headingOf(log: Log, about: About): { title: string; facts: string[] } {
  const [first] = log.entries;
  const facts = [
    utcTime(first?.time),
    about.model ?? "",
    counted(about.count, "message"),
    spentLine(spentOn(log.entries)),
  ];
  return { title: oneLine(about.title, 100) || log.id, facts: facts.filter(Boolean) };
}

/** Strings as they are, since JSON would hide their lines. */
export const argumentsOf = ({ args }: CallPart): [name: string, text: string][] =>
  Object.entries(args).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value, null, 2),
  ]);

export const diffOf = ({ view }: ToolMessage): { path: string; patch: string } | undefined =>
  view?.type === "diff" ? view : undefined;

/** What a reset put in place of the past, such as a summary. */
export const addedBy = ({ data }: Entry): Message[] =>
  (data as Entries["reset"]).messages.filter((kept) => typeof kept !== "number");
