import type { Manifest, PluginTable } from "@pie/kernel";
import type { FlagTable } from "./arguments.ts";
import { aligned } from "./draw.ts";
import { CommonFlags } from "./flags.ts";

type Declared = NonNullable<Manifest["commands"]>[string];

const section = (title: string, rows: string[][]): string[] =>
  rows.length > 0 ? [`${title}:\n${aligned(rows.map((row) => ["", ...row]))}`] : [];

function flagRows(table: FlagTable): string[][] {
  return Object.entries(table).map(([name, { type, short, description = "", anyOf }]) => {
    const choices = anyOf ? ` One of: ${anyOf.map((choice: { const: unknown }) => choice.const).join(", ")}.` : "";
    const value = type === "boolean" ? "" : /integer|number/.test(type) ? " <n>" : " <value>";
    return [`${short ? `-${short}, ` : "    "}--${name}${value}`, description + choices];
  });
}

/** The commands whose words start with those of the group. */
export function commandRows(plugins: PluginTable, group = ""): string[][] {
  return [...plugins.offered("commands")]
    .filter(([name]) => !group || name.startsWith(`${group} `))
    .map(([name, { declared }]) => [`pie ${name} ${declared.usage ?? ""}`.trim(), declared.description])
    .sort(([a = ""], [b = ""]) => (a < b ? -1 : 1));
}

export const mainHelp = (plugins: PluginTable, runFlags: FlagTable): string =>
  [
    "pie: a coding agent for the terminal",
    ...section("Usage", [
      ['pie "task"', "Do the task, and print the answer."],
      ['… | pie "task"', "The same, with piped text."],
      ['pie chat "task"', "The same, for a task that starts like a command."],
    ]),
    ...section("Commands", commandRows(plugins)),
    ...section("Flags", flagRows({ ...runFlags, ...CommonFlags.properties })),
  ].join("\n\n");

export const groupHelp = (plugins: PluginTable, group: string): string =>
  section("Commands", commandRows(plugins, group)).join("");

export function commandHelp(name: string, { description, usage = "", flags }: Declared): string {
  const { json, help } = CommonFlags.properties;
  const rows = flagRows({ ...flags?.properties, json, help });
  return [description, `Usage: pie ${name} ${usage}`.trim(), ...section("Flags", rows)].join("\n\n");
}
