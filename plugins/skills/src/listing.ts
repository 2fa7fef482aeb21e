import type { CommandResult, Pie, View } from "@pie/kernel";
import { reload, type Skill } from "./catalog.ts";
import { listTemplates } from "./templates.ts";

const MAX_CELL_CHARS = 80;

const short = (text: string): string =>
  text.length > MAX_CELL_CHARS ? `${text.slice(0, MAX_CELL_CHARS - 1).toWellFormed()}…` : text;

/** The skills on disk now. The view also has the templates, which people would otherwise have no list of. */
export async function listSkills(pie: Pie): Promise<CommandResult & { view: View }> {
  const { skills, problems } = await reload(pie);
  const data = [...skills.values()]
    .map(({ within: _within, ...skill }): Skill => skill)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const templates = await listTemplates(pie);
  const rows = [
    ...data.map(({ name, userOnly, source, description }) => [
      userOnly ? `${name} (user only)` : name,
      source,
      short(description),
    ]),
    ...templates.map(({ name, argumentHint = "", source, description }) => [
      `/${name} ${argumentHint}`.trim(),
      source,
      short(description),
    ]),
  ];
  return {
    data,
    meta: { count: data.length, templates, problems },
    view: { type: "table", columns: ["Name", "From", "Description"], rows },
  };
}
