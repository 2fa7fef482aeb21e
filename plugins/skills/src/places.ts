import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import type {} from "@pie/cli";
import { type Pie, PieError, Type } from "@pie/kernel";

export const Flags = Type.Object({
  skill: Type.Optional(
    Type.Array(Type.String(), { description: "Add a skill's file or folder, or a folder of skills; may be repeated." }),
  ),
});

/** A Markdown file, or a folder to look in. */
export interface Place {
  path: string;
  /** "user", "project", "flag", or "plugin:NAME". */
  source: string;
  /** The project or package that no link may lead out of. */
  within?: string;
}

/** In rising order: a later skill hides an earlier one of its name. */
export async function skillPlaces(pie: Pie): Promise<Place[]> {
  const { cwd, root, home, env } = pie;
  const user = (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
  const steps = relative(root, cwd).split(sep).filter(Boolean);
  const ancestors = [root, ...steps.map((_, depth) => join(root, ...steps.slice(0, depth + 1)))];
  const shared = (folder: string): string => join(folder, ".agents", "skills");
  const named = (pie.flags(Flags).skill ?? []).map((given): Place => {
    const path = resolve(cwd, given);
    if (existsSync(path)) return { path, source: "flag" };
    throw new PieError("usage", `There is no skill at ${path}.`, {
      hint: "--skill takes a Markdown file or a folder.",
    });
  });
  return [...(await usualPlaces(pie, "skills", [shared(user), join(home, "skills")], ancestors.map(shared))), ...named];
}

export const templatePlaces = (pie: Pie): Promise<Place[]> =>
  usualPlaces(pie, "prompts", [join(pie.home, "prompts")], []);

async function usualPlaces(
  pie: Pie,
  kind: "skills" | "prompts",
  users: string[],
  projects: string[],
): Promise<Place[]> {
  const found = (await pie.optional("loader"))?.project;
  const project = found?.nearer ?? found?.folder ?? pie.cwd;
  const packaged = pie.plugins.sources.flatMap(({ name, manifest, path: within }) =>
    within
      ? (manifest[kind] ?? []).map((path) => ({ path: join(within, path), source: `plugin:${name}`, within }))
      : [],
  );
  const standard = [
    ...users.map((path) => ({ path, source: "user" })),
    ...[...projects, join(project, ".pie", kind)]
      // Run in the user's home, the project's folders are the user's own.
      .filter((path) => !users.includes(path))
      .map((path) => ({ path, source: "project", within: pie.root })),
  ];
  return [...packaged, ...standard.filter(({ path }) => existsSync(path))];
}
