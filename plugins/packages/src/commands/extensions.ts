import { type CommandResult, type Pie, PieError } from "@pie/kernel";
import { checkNotNeeded, identityOf, setEnabled } from "../toggles.ts";
import { inOwner } from "./owner.ts";

export async function listExtensions(pie: Pie): Promise<CommandResult> {
  const found = (await pie.service("loader")).found();
  const data = found.map(({ name, source, enabled, hidden, path, package: json }) => ({
    name,
    source,
    enabled,
    hidden,
    version: json?.version,
    path,
  }));
  const rows = data.map(({ name, source, enabled, hidden, path }) => [
    name,
    source,
    hidden ? "hidden" : enabled ? "enabled" : "disabled",
    source === "builtin" ? "" : path,
  ]);
  return {
    data,
    meta: { count: data.length },
    view: { type: "table", columns: ["Plugin", "Source", "State", "Path"], rows },
  };
}

export async function toggle(
  given: string[],
  enabled: boolean,
  { project, user }: { project?: boolean; user?: boolean },
  pie: Pie,
): Promise<CommandResult> {
  if (project && user) throw new PieError("usage", "Give --project or --user, not both.");
  const { found, reload } = await pie.service("loader");
  const names = given.map(identityOf);
  const unknown = names.find((name) => !found().some((plugin) => plugin.name === name));
  if (unknown)
    throw new PieError("extension_not_found", `There is no plugin named ${unknown}.`, {
      hint: "`pie extensions list` shows them all.",
    });
  if (!enabled) checkNotNeeded(names, pie);

  await inOwner(pie, project, async (owner) => {
    for (const name of names) await setEnabled(pie, owner, name, enabled);
  });
  await reload();
  const overruled = names.filter((name) => found().findLast((plugin) => plugin.name === name)?.enabled !== enabled);
  return {
    data: { names, enabled, scope: project ? "project" : "user" },
    view: {
      type: "text",
      text: `${enabled ? "Enabled" : "Disabled"} ${names.join(", ")}${project ? " for this project" : ""}.`,
    },
    help: overruled.map((name) => `Here, this project's settings or a flag overrule that for ${name}.`),
  };
}
