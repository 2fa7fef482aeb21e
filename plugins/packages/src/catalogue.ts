import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Manifest, type Static, Type } from "@pie/kernel";

const Names = Type.Optional(Type.Array(Type.String()));

/** What a plugin adds, by name. */
const Additions = Type.Object({
  tools: Names,
  effects: Names,
  commands: Names,
  flags: Names,
  slash: Names,
  providers: Names,
  hooks: Names,
  services: Names,
  wraps: Names,
  skills: Names,
  prompts: Names,
  themes: Names,
});

const Entry = Type.Object({
  name: Type.String({ description: "The package; `pie install npm:NAME` installs it." }),
  version: Type.String(),
  description: Type.String(),
  shipped: Type.Boolean({ description: "It is enabled in a new pie." }),
  adds: Additions,
  price: Type.Object({
    tokens: Type.Integer({ description: "What it adds to each request, in o200k tokens." }),
    ms: Type.Number({ description: "How long its code takes to load, when it is first used." }),
  }),
  evaluation: Type.Union([
    Type.Literal("not measured"),
    Type.Object({ verdict: Type.String(), model: Type.String(), suite: Type.String(), date: Type.String() }),
  ]),
});

export const Catalogue = Type.Object({ version: Type.Literal(1), plugins: Type.Array(Entry) });
export type Catalogue = Static<typeof Catalogue>;
export type Entry = Static<typeof Entry>;
export type Additions = Static<typeof Additions>;

export function readCatalogue(distribution: string): Entry[] {
  const { plugins }: Catalogue = JSON.parse(readFileSync(join(distribution, "registry", "index.json"), "utf8"));
  return plugins;
}

export function additionsOf(manifest: Manifest): Additions {
  const { tools = {}, commands, slash, providers, hooks, services, wraps, skills, prompts, themes } = manifest;
  const effects = [...new Set(Object.values(tools).flatMap((tool): string[] => tool.effects ?? ["undeclared"]))];
  const tables = {
    tools,
    effects,
    commands,
    flags: manifest.flags?.properties,
    slash,
    providers,
    hooks,
    services,
    wraps,
    skills,
    prompts,
    themes,
  };
  const listed = Object.entries(tables).map(
    ([kind, table = {}]) => [kind, Array.isArray(table) ? table : Object.keys(table)] as const,
  );
  return Object.fromEntries(listed.filter(([, names]) => names.length > 0));
}

const PREFIXES: Record<string, string> = { commands: "pie ", flags: "--", slash: "/" };

/** A line for each kind, such as "commands: pie models list, pie models init". */
export const describeAdditions = (adds: Additions): string[] =>
  Object.entries(adds).map(
    ([kind, names]) => `${kind}: ${names.map((name) => (PREFIXES[kind] ?? "") + name).join(", ")}`,
  );

export const describeEvaluation = ({ evaluation }: Pick<Entry, "evaluation">): string =>
  typeof evaluation === "string"
    ? evaluation
    : `${evaluation.verdict} (${evaluation.model}, ${evaluation.suite}, ${evaluation.date})`;
