import { dirname, join } from "node:path";
import type {} from "@pie/cli";
import { type Context, type Pie, PieError } from "@pie/kernel";
import { catalog, reload, type Skill } from "./catalog.ts";
import { readDocument } from "./document.ts";

const DOCS = "{{pie-docs}}";
const MAX_NAMES_SHOWN = 50;

/** A skill's instructions as they are on disk now, with its folder. */
export async function loadSkill(pie: Pie, name: string, by: "model" | "user"): Promise<string> {
  const skill = await find(pie, name);
  const { body, userOnly } = await readDocument(skill);
  if (userOnly && by === "model")
    throw new PieError("skill_user_only", `Only the user can start the ${skill.name} skill.`);
  const loader = body.includes(DOCS) ? await pie.optional("loader") : undefined;
  const text = loader ? body.replaceAll(DOCS, () => join(loader.distribution, "docs")) : body;
  const heading = `Its relative paths start from ${dirname(skill.path)}`;
  return `<skill name=${JSON.stringify(skill.name)}>\n${heading}\n\n${text}\n</skill>`;
}

/** Gives the model a skill and the user's words about it: now, or after the task in hand. */
export async function useSkill(line: string, context: Context): Promise<void> {
  const [, name, task] = /^(\S+)\s*(.*)$/s.exec(line) ?? [];
  if (!name) throw new PieError("usage", "Name a skill: /skills/use NAME [text]", { hint: "/skills/list shows them." });
  const message = `${await loadSkill(context, name, "user")}\n\n${task || "Follow this skill."}`;
  if (context.conversation.running) context.conversation.followUp(message);
  else void context.conversation.prompt(message);
}

async function find(pie: Pie, name: string): Promise<Skill> {
  const key = name.toLowerCase();
  const known = await catalog(pie);
  // It may have been written a moment ago.
  const { skills } = known.skills.has(key) ? known : await reload(pie, known.problems);
  const skill = skills.get(key);
  if (skill) return skill;
  const names = [...skills.values()].flatMap((other) => (other.userOnly ? [] : other.name));
  const hint = names.length > 0 && names.length <= MAX_NAMES_SHOWN ? `There are: ${names.join(", ")}.` : undefined;
  throw new PieError("skill_not_found", `There is no skill named "${name}".`, { hint });
}
