import { createHash } from "node:crypto";
import { type CallPart, callsOf, type ImagePart, type Log, type Message, type ToolMessage, textOf } from "@pie/kernel";
import MarkdownIt from "markdown-it";
import { captionOf, landmarksOf, outlineOf, type Step } from "../outline.ts";
import { callLine, counted, isPrompt, isSaid, oneLine, speakerOf, spentLine, spentOn } from "../transcript.ts";
import { type About, addedBy, argumentsOf, diffOf, headingOf, utcTime, visible } from "./parts.ts";
import { STYLE } from "./style.ts";

// Links and images stay as they were written, so that nothing loads and no address is hidden behind other words.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable(["link", "image", "autolink", "reference"]);
// Alignment comes as a style attribute, which the policy refuses.
markdown.renderer.renderAttrs = ({ attrs }) => (attrs?.[0]?.[0] === "start" ? ` start="${Number(attrs[0][1])}"` : "");

const text = (value: unknown): string => markdown.utils.escapeHtml(visible(value));
const prose = (value: string): string => `<div class="prose">${markdown.render(visible(value))}</div>`;
// A browser drops the first newline of a <pre>.
const pre = (value: string): string => `<pre>\n${text(value)}</pre>`;
const folded = (kind: string, summary: string, body: string): string =>
  `<details class="${kind}"><summary>${summary}</summary>${body}</details>`;
const badge = (label?: string): string => (label ? `<mark>${text(label)}</mark>` : "");

/** One page with no script, whose policy lets it load nothing. */
export function* htmlOf(log: Log, about: About): Generator<string> {
  const { title, facts } = headingOf(log, about);
  const steps = outlineOf(log);
  const hash = createHash("sha256").update(STYLE).digest("base64");
  yield `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${text(title)}</title><style>${STYLE}</style></head><body>
<header><h1>${text(title)}</h1><p>${facts.map((fact) => `<span>${text(fact)}</span>`).join(" ")}</p></header>
<nav aria-label="Tree">`;
  yield* nested(landmarksOf(steps), linkTo, () => '<div class="side">', "</div>");
  yield "</nav>\n<main>";
  const opening = ({ entry }: Step): string =>
    `<details class="branch"><summary>Another branch: ${text(captionOf(entry, 70).text)}</summary>`;
  const page = { ...pairCalls(log), cwd: about.cwd };
  yield* nested(steps, (step) => articleOf(step, page), opening, "</details>");
  yield `</main>\n<footer>pie conversation ${text(log.id)}</footer></body></html>\n`;
}

/** The steps, with each side branch wrapped. */
function* nested(
  steps: Step[],
  draw: (step: Step) => string,
  open: (step: Step) => string,
  close: string,
): Generator<string> {
  let depth = 0;
  for (const step of steps) {
    yield close.repeat(depth - step.depth + Number(step.opens)) + (step.opens ? open(step) : "") + draw(step);
    depth = step.depth;
  }
  yield close.repeat(depth);
}

interface Page {
  /** By the id of the entry that holds its result. */
  calls: Map<number, CallPart>;
  answered: Set<CallPart>;
  cwd: string | null;
}

/** A call is drawn with its result, rather than with the reply that made it. */
function pairCalls(log: Log): Omit<Page, "cwd"> {
  const latest = new Map<number, CallPart[]>();
  const calls: Page["calls"] = new Map();
  for (const entry of log.entries) {
    const message = isSaid(entry) ? entry.data : undefined;
    const open = message?.role === "assistant" ? callsOf(message) : (latest.get(entry.parent) ?? []);
    latest.set(entry.id, open);
    const call = message?.role === "tool" && open.find(({ id }) => id === message.callId);
    if (call) calls.set(entry.id, call);
  }
  return { calls, answered: new Set(calls.values()) };
}

function linkTo({ entry, label }: Step): string {
  const kind = isPrompt(entry) ? "prompt" : "other";
  const gist = captionOf(entry, 80).text.replace(/```\w*|`|\*\*/g, "");
  return `<a class="${kind}" href="#e${entry.id}"><small>${entry.id}</small>${badge(label)}<span>${text(gist)}</span></a>\n`;
}

function articleOf({ entry, label }: Step, { calls, answered, cwd }: Page): string {
  const article = (kind: string, body: string): string =>
    `<article id="e${entry.id}" class="${kind}">${body}</article>\n`;
  const byline = (speaker: string, detail: string): string =>
    `<p class="byline"><b>${text(speaker)}</b>${badge(label)}<span>${text(detail)}</span><a href="#e${entry.id}">#${entry.id}</a></p>`;
  if (!isSaid(entry)) {
    const added = addedBy(entry).map((message) =>
      folded("aside", "What the model was given instead", prose(textOf(message))),
    );
    return article("note", byline("Context reset", captionOf(entry, 300).text) + added.join(""));
  }
  const message = entry.data;
  if (message.role === "tool") {
    const call = calls.get(entry.id);
    return article("result", (call ? callOf(call) : "") + resultOf(message, cwd, label));
  }
  if (message.role === "user") {
    const head = byline(speakerOf(message), utcTime(entry.time));
    if (!message.from) return article("prompt", head + contentOf(message));
    return article("note", head + folded("aside", text(captionOf(entry, 150).text), contentOf(message)));
  }
  const unanswered = callsOf(message).filter((call) => !answered.has(call));
  const stop = message.stop === "end" ? "" : ` · stopped: ${message.stop}`;
  const head = byline(message.model, spentLine(spentOn([entry])) + stop);
  return article("reply", head + contentOf(message) + unanswered.map(callOf).join(""));
}

function contentOf(message: Message): string {
  const parts = message.content.map((part) => {
    if (part.type === "toolCall") return "";
    if (part.type === "image") return imageOf(part);
    if (part.type === "thinking") return part.text && folded("aside", "Thinking", prose(part.text));
    if (message.role === "tool") return pre(part.text);
    return message.role === "user" ? `<div class="plain">${text(part.text)}</div>` : prose(part.text);
  });
  return parts.join("");
}

/** An SVG is a document of its own, so only bitmaps are shown. */
const imageOf = ({ mimeType, data }: ImagePart): string =>
  /^image\/(png|jpeg|gif|webp)$/.test(mimeType) && !/[^A-Za-z0-9+/=]/.test(data)
    ? `<img alt="An image in the conversation" src="data:${mimeType};base64,${data}">`
    : `<p>An image that is not shown (${text(mimeType)}).</p>`;

function callOf(call: CallPart): string {
  const rows = argumentsOf(call).map(([name, value]) => `<dt>${text(name)}</dt><dd>${pre(value)}</dd>`);
  return folded("call", `<code>${text(callLine(call))}</code>`, `<dl>${rows.join("")}</dl>`);
}

function resultOf(message: ToolMessage, cwd: string | null, label?: string): string {
  const output = textOf(message).trimEnd();
  const lines = output.split("\n").length;
  const gist = lines > 1 && !message.isError ? counted(lines, "line") : oneLine(output, 100);
  const summary = `${badge(label)}${message.isError ? "Failed: " : ""}${text(gist || "No text")}`;
  const diff = diffOf(message);
  const path = String(diff?.path);
  const within = cwd && path.startsWith(`${cwd}/`) ? path.slice(`${cwd}/`.length) : path;
  const shown = diff
    ? `<figure><figcaption>${text(within)}</figcaption><pre>${patchOf(diff.patch)}</pre></figure>`
    : "";
  return folded(message.isError ? "output failed" : "output", summary, contentOf(message)) + shown;
}

function patchOf(patch: string): string {
  const tags: Record<string, string> = { "+": "ins", "-": "del", "@": "i" };
  const lines = String(patch)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  return lines
    .map((line) => `<${tags[line.charAt(0)] ?? "span"}>${text(line)}\n</${tags[line.charAt(0)] ?? "span"}>`)
    .join("");
}
