import type { TObject } from "@sinclair/typebox";
import { PieError } from "./errors.ts";
import type { Command, HookName, Plugin, TapOptions, Tool } from "./plugin.ts";
import { isObject } from "./schema.ts";

/** The data half of a plugin: `pie` in its package.json. Start-up reads nothing else. */
export interface Manifest {
  /** The semver range of kernels that it works with. */
  kernel?: string;
  /** Its code, relative to its folder. */
  main?: string;
  /** Folders or files of resources, relative to its folder. */
  skills?: string[];
  prompts?: string[];
  themes?: string[];
  tools?: Record<string, Omit<Tool, "run" | "effectsOf">>;
  commands?: Record<string, Omit<Command, "run">>;
  slash?: Record<string, { description: string }>;
  flags?: TObject;
  settings?: TObject;
  providers?: Record<string, object>;
  hooks?: { [H in HookName]?: TapOptions };
  services?: Record<string, object>;
  wraps?: Record<string, object>;
  needs?: Record<string, string>;
  checks?: Record<string, { description: string }>;
}

const NAMES = {
  tools: /^[A-Za-z_][\w-]{0,63}$/,
  commands: /^[a-z][\w-]*( [a-z][\w-]*)*$/,
  slash: /^[\w-]+([/:][\w-]+)*$/,
  checks: /\S/,
  providers: /\S/,
  services: /\S/,
  wraps: /\S/,
  hooks: /^(input|context|request|failure|call|gate|result|settle|event)$/,
};

/** The tables of a plugin that hold code under a name. */
export type Kind = keyof typeof NAMES;
export const KINDS = Object.keys(NAMES) as Kind[];

const DESCRIBED = /tools|commands|slash|checks/;
const EFFECT = /^(read|write|exec|net)$/;
const INSIDE = /^(?![\\/~]|\w:|(.*[\\/])?\.\.([\\/]|$))./s;

function demand(holds: unknown, complaint: string): asserts holds {
  if (!holds) throw new PieError("invalid_plugin", complaint);
}

const isObjectSchema = (schema: unknown): boolean =>
  isObject(schema) && schema.type === "object" && isObject(schema.properties ?? {});
const isListOf = (list: unknown, pattern: RegExp): boolean =>
  Array.isArray(list) && list.every((item) => typeof item === "string" && pattern.test(item));

export function checkManifest(manifest: unknown): Manifest {
  demand(isObject(manifest), "its manifest is not an object");
  for (const kind of KINDS) {
    const table = manifest[kind] ?? {};
    demand(isObject(table), `its ${kind} must be an object, keyed by name`);
    for (const [name, item] of Object.entries(table)) {
      const at = `${kind}[${JSON.stringify(name)}]`;
      demand(NAMES[kind].test(name), `the name of ${at} does not match ${NAMES[kind]}`);
      demand(isObject(item), `${at} is not an object`);
      demand(typeof item.description === "string" || !DESCRIBED.test(kind), `${at} has no description`);
      if (kind === "tools") demand(isObjectSchema(item.input), `${at}.input is not a Type.Object`);
      const effects = item.effects ?? Object(item.when).effect ?? [];
      demand(isListOf(effects, EFFECT), `${at} must list read, write, exec or net`);
      demand(!item.flags || isObjectSchema(item.flags), `${at}.flags is not a Type.Object`);
      const conditions = Object.values(item.when ?? {});
      demand(conditions.every(Array.isArray), `each condition of ${at}.when must be a list`);
    }
  }
  for (const key of ["flags", "settings"]) {
    demand(!manifest[key] || isObjectSchema(manifest[key]), `its ${key} are not a Type.Object`);
  }
  const paths = [[manifest.main ?? "."], manifest.skills ?? [], manifest.prompts ?? [], manifest.themes ?? []];
  for (const list of paths)
    demand(isListOf(list, INSIDE), `${JSON.stringify(list)} must list paths inside its package`);
  return manifest;
}

/** Derives a plugin's manifest, and refuses a definition that could not work. */
export function describe(plugin: unknown): Manifest {
  demand(isObject(plugin), "its default export is not a definePlugin({ … })");
  for (const key of Object.keys(plugin)) {
    demand(key in NAMES || /^(flags|settings|needs|setup)$/.test(key), `a plugin cannot have "${key}"`);
  }
  const data = JSON.stringify(plugin, function (this: unknown, _key, value: unknown) {
    if (typeof value !== "function") return value;
    return KINDS.some((kind) => plugin[kind] === this) ? {} : undefined;
  });
  const manifest = checkManifest(JSON.parse(data));
  for (const kind of KINDS) {
    for (const [name, item] of Object.entries((plugin as Plugin)[kind] ?? {})) {
      demand(typeof (isObject(item) ? item.run : item) === "function", `${kind}["${name}"] has no run function`);
    }
  }
  return manifest;
}
