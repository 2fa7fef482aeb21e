import { type Entry, type Log, type Message, textOf } from "@pie/kernel";
import MarkdownIt from "markdown-it";
import { captionOf, outlineOf } from "../outline.ts";
import { isSaid, speakerOf, spentLine, spentOn } from "../transcript.ts";
import { type About, addedBy, argumentsOf, diffOf, headingOf, visible } from "./parts.ts";

const reader = new MarkdownIt({ html: true });
// A viewer may follow links that this parser would refuse, so they must be seen as links.
reader.validateLink = () => true;

const inline = (text: unknown): string =>
  visible(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>&#|~]/g, "\\$&");

function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${visible(text).replace(/\n$/, "")}\n${fence}`;
}

/** Markdown as it is, unless a viewer would run, load or hide some of it, or it would swallow what follows. */
function prose(given: string): string {
  const text = visible(given);
  const found: Parameters<typeof reader.parse>[1] = {};
  const blocks = reader.parse(`${text}\n\n---`, found);
  const isActive = blocks
    .flatMap((block) => [block, ...(block.children ?? [])])
    .some((token) => /^(html|image)/.test(token.type) || /^(?!https?:)[a-z]+:/i.test(String(token.attrGet("href"))));
  return isActive || found.references || blocks.at(-1)?.type !== "hr" ? fenced(text) : text;
}

function blocksOf(message: Message): string[] {
  const blocks = message.content.map((part) => {
    if (part.type === "image") return `*An image (${inline(part.mimeType)}).*`;
    if (part.type === "thinking") return part.text && `*Thinking*\n\n${fenced(part.text)}`;
    if (part.type === "text") return message.role === "tool" ? fenced(part.text) : prose(part.text);
    const lines = argumentsOf(part).map(([name, text]) => `${name}:${text.includes("\n") ? "\n" : " "}${text}`);
    return `**→ ${inline(part.name)}**\n\n${fenced(lines.join("\n"))}`;
  });
  const diff = message.role === "tool" && diffOf(message);
  return [...blocks, diff ? fenced(String(diff.patch), "diff") : ""].filter(Boolean);
}

function sectionOf(entry: Entry, label?: string): string[] {
  const tag = `${entry.id}${label ? ` · ${inline(label)}` : ""}`;
  if (!isSaid(entry))
    return [
      `## ${tag} · context reset`,
      inline(captionOf(entry, 500).text),
      ...addedBy(entry).map((added) => prose(textOf(added))),
    ];
  const message = entry.data;
  const speaker = inline(speakerOf(message));
  if (message.role === "tool")
    return [`**← ${speaker}${message.isError ? " failed" : ""}** (${tag})`, ...blocksOf(message)];
  const spent = message.role === "assistant" ? ` · ${spentLine(spentOn([entry]))}` : "";
  return [`## ${tag} · ${speaker}${spent}`, ...blocksOf(message)];
}

/** The present branch, or with `everyBranch` the others too, each quoted where it left. */
export function* markdownOf(log: Log, about: About, everyBranch = false): Generator<string> {
  const { title, facts } = headingOf(log, about);
  yield `# ${inline(title)}\n\n${facts.map(inline).join(" · ")}\n`;
  for (const { entry, depth, opens, label } of outlineOf(log)) {
    if (depth > 0 && !everyBranch) continue;
    const quote = (levels: number): string => "> ".repeat(Math.min(levels, 10));
    const text = [...(opens ? ["*Another branch*"] : []), ...sectionOf(entry, label)].join("\n\n");
    yield `${quote(depth - Number(opens)).trimEnd()}\n${quote(depth)}${text.replaceAll("\n", `\n${quote(depth)}`)}\n`;
  }
}
