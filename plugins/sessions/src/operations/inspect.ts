import { statSync } from "node:fs";
import { callsOf, textOf } from "@pie/kernel";
import { digestOf } from "../digest.ts";
import { readContents } from "../format.ts";
import { notesOf } from "../notes.ts";
import { captionOf, landmarksOf, lineOf, outlineOf } from "../outline.ts";
import { callLine, counted, cut, isoTime, isSaid, localTime, speakerOf, spentLine, spentOn } from "../transcript.ts";
import { type Given, type Result, type Subject, said } from "./operation.ts";
import { afterEntry, fieldsFor, pageOf } from "./paging.ts";

const PAGE = 50;
const MAX_CHARS = 500;

export function read({ conversation: { log } }: Subject, given: Given<"read">): Result {
  const { all, full, limit = PAGE } = given.flags;
  const fields = fieldsFor(given, ["entryId", "role", "text", "calls"], ["parent", "time", "label", "message"]);
  const after = afterEntry(given);
  const messages = [...(all ? log.entries : log.branch)].filter(isSaid);
  const rest = messages.filter(({ id }) => id > after);
  const { labels } = notesOf(log);
  const rows = rest.slice(0, limit).map(({ id, parent, time, data: message }) => {
    const text = textOf(message);
    const calls = message.role === "assistant" ? callsOf(message).map(callLine) : [];
    return {
      entryId: id,
      role: message.role,
      text,
      ...(!full && text.length > MAX_CHARS && { text: cut(text, MAX_CHARS), truncated: true, fullLength: text.length }),
      calls: calls.length > 0 ? calls : undefined,
      parent,
      time: isoTime(time),
      label: labels.get(id),
      message,
    };
  });
  const blocks = rows.map(({ entryId, message, label, text, calls = [] }) => {
    const lines = [text.trimEnd(), ...calls.map((call) => `→ ${call}`)].filter(Boolean).join("\n");
    return `${entryId} ${speakerOf(message)}${label ? ` [${label}]` : ""}\n${lines.replace(/^(?=.)/gm, "  ")}`;
  });
  const nextCursor = rest.length > limit ? String(rows.at(-1)?.entryId) : undefined;
  const help = rows.some((row) => row.truncated) ? [`Uncut: ${given.again([], { ...given.flags, full: true })}`] : [];
  return pageOf(
    given,
    { rows, fields, total: messages.length, nextCursor, help },
    said(blocks.join("\n\n") || "No messages."),
  );
}

export function info({ conversation: { log }, path, header }: Subject): Result {
  const stats = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  const digest = digestOf(log, header ?? (path && stats ? readContents(path).header : {}), stats?.size ?? 0);
  const branches = 1 + outlineOf(log).filter(({ opens }) => opens).length;
  const facts = {
    Id: log.id,
    Name: digest.name,
    "Fork of": digest.forkOf,
    Folder: digest.cwd,
    File: path ? `${path} (${counted(digest.bytes, "byte")})` : "not stored",
    Started: localTime(digest.createdAt),
    Model: digest.model,
    Messages: `${digest.count}${branches > 1 ? `, on one of ${branches} branches` : ""}`,
    Spent: spentLine(spentOn(log.entries)),
  };
  const lines = Object.entries(facts).flatMap(([fact, value]) => (value ? `${fact.padEnd(9)} ${value}` : []));
  const data = { id: log.id, path: path ?? null, updatedAt: isoTime(stats?.mtimeMs), ...digest, branches };
  return { data, view: said(lines.join("\n")) };
}

export function tree({ conversation: { log } }: Subject): Result {
  const steps = landmarksOf(outlineOf(log));
  const present = steps.findLast(({ depth }) => depth === 0);
  const data = steps.map((step) => {
    const { entry, depth, opens, label } = step;
    const role = isSaid(entry) ? entry.data.role : entry.kind;
    return {
      entryId: entry.id,
      role,
      text: captionOf(entry, 200).text,
      depth,
      opens,
      label,
      present: step === present,
    };
  });
  const lines = steps.map((step) => lineOf(step) + (step === present ? "  ← here" : ""));
  return { data, view: said([...(present ? [] : ["(the start)  ← here"]), ...lines].join("\n")) };
}
