import { messageOf, type Pie, PieError } from "@pie/kernel";
import { warnLeftOut } from "./catalog.ts";
import { readDocument } from "./document.ts";
import { fill } from "./fill.ts";
import { templatePlaces } from "./places.ts";
import type { Template } from "./services.ts";
import { type Complain, type Found, walk } from "./walk.ts";

const MAX_FIRST_LINE_CHARS = 100;

/** By name in lower case: `git/Commit.md` is "git/commit". */
async function templateFiles(pie: Pie, complain: Complain): Promise<Map<string, Found>> {
  const files = new Map<string, Found>();
  for (const place of await templatePlaces(pie)) {
    for (const file of walk(place, "templates", complain)) {
      const way = file.steps.length > 1 ? file.steps.slice(1) : file.steps;
      const name = way.join("/").replace(/\.md$/i, "").replace(/\s/g, "-").toLowerCase();
      if (pie.plugins.offered("slash").has(name)) complain(`${file.path}: /${name} is a slash command already.`);
      else files.set(name, file);
    }
  }
  return files;
}

export async function listTemplates(
  pie: Pie,
  complain: Complain = (problem) => warnLeftOut(pie, problem),
): Promise<Template[]> {
  const templates: Template[] = [];
  for (const [name, file] of await templateFiles(pie, complain)) {
    try {
      const { description, argumentHint, body } = await readDocument(file);
      const [firstLine = ""] = body.slice(0, MAX_FIRST_LINE_CHARS).toWellFormed().split("\n");
      templates.push({
        name,
        description: description || firstLine.trim(),
        argumentHint: argumentHint || undefined,
        source: file.source,
        path: file.path,
      });
    } catch (error) {
      complain(messageOf(error));
    }
  }
  return templates.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** What a line such as "/name args" stands for, if it names a template. */
export async function expand(line: string, pie: Pie): Promise<string | undefined> {
  const [, name = "", typed = ""] = /^\/(\S+)(.*)$/s.exec(line) ?? [];
  const problems: string[] = [];
  const file = (await templateFiles(pie, (problem) => problems.push(problem))).get(name.toLowerCase());
  if (!file) {
    // One of these may be why it was not found.
    for (const problem of problems) warnLeftOut(pie, problem);
    return undefined;
  }
  const text = fill((await readDocument(file)).body, typed);
  if (text) return text;
  throw new PieError("empty_template", `/${name} comes to no text.`, {
    hint: `Give it arguments, or edit ${file.path}.`,
  });
}
