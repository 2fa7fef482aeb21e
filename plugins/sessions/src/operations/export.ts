import { existsSync } from "node:fs";
import { extname, join, resolve, sep } from "node:path";
import { messageOf, PieError } from "@pie/kernel";
import type {} from "@pie/store";
import { digestOf, titleOf } from "../digest.ts";
import { type Given, type Result, type Subject, said } from "./operation.ts";

export async function exportTo(subject: Subject, given: Given<"export">): Promise<Result> {
  const { conversation, header, path: own } = subject;
  const { log } = conversation;
  const { pie, words, flags } = given;
  const [file] = words;
  const format = flags.format ?? (/^\.html?$/i.test(extname(file ?? "")) ? "html" : "markdown");
  const { htmlOf, markdownOf } = await import("../export/index.ts");
  const digest = digestOf(log, header ?? { cwd: pie.cwd }, 0);
  const about = { ...digest, title: titleOf(digest) };
  const pieces = format === "html" ? htmlOf(log, about) : markdownOf(log, about, flags.all);
  if (file === undefined) {
    const text = [...pieces].join("");
    return { data: { id: log.id, format, text }, view: { type: format === "html" ? "text" : "markdown", text } };
  }
  // No shell has seen a slash command's words.
  const path = resolve(pie.cwd, file.replace(/^~(?=[\\/])/, pie.env.HOME ?? pie.env.USERPROFILE ?? "~"));
  const { realPath, replace } = await pie.service("store");
  const target = realPath(path);
  if ((target + sep).startsWith(realPath(join(pie.home, "sessions")) + sep) || (own && target === realPath(own)))
    throw new PieError("usage", `${path} is where conversations are stored.`, { hint: "Export to another folder." });
  if (!flags.force && existsSync(path))
    throw new PieError("file_exists", `${path} exists.`, { hint: "Give another name, or --force to replace it." });
  // The whole may be longer than a string can be.
  const bytes = Buffer.concat(Array.from(pieces, (piece) => Buffer.from(piece)));
  try {
    replace(path, bytes, 0o600);
  } catch (cause) {
    throw new PieError("not_saved", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
  return { data: { id: log.id, format, path, bytes: bytes.length }, view: said(path) };
}
