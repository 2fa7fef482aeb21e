import { basename } from "node:path";
import type { Pie } from "@pie/kernel";
import { headersIn } from "./headers.ts";
import { type Place, skillPlaces } from "./places.ts";

export interface Skill extends Place {
  name: string;
  description: string;
  /** The model is not told of it, and cannot load it. */
  userOnly: boolean;
  /** The files of the skills that it overrides. */
  hides: string[];
}

export interface Catalog {
  /** By name in lower case. */
  skills: Map<string, Skill>;
  /** Why each file or folder was left out. */
  problems: string[];
}

const kept = new WeakMap<Pie["plugins"], Catalog & { sources: unknown[] }>();

/** The skills as they were last read, unless the plugins have changed since. */
export async function catalog(pie: Pie): Promise<Catalog> {
  const known = kept.get(pie.plugins);
  const { sources } = pie.plugins;
  const current = known?.sources.length === sources.length && sources.every((source, i) => source === known.sources[i]);
  return current ? known : reload(pie, known?.problems);
}

/** Reads the skills again, and warns of each problem that is not among those `told` already. */
export async function reload(pie: Pie, told: string[] = []): Promise<Catalog> {
  const read = await scan(pie);
  kept.set(pie.plugins, { ...read, sources: pie.plugins.sources });
  for (const problem of read.problems) if (!told.includes(problem)) warnLeftOut(pie, problem);
  return read;
}

export const warnLeftOut = ({ show }: Pie, problem: string): void =>
  show({ type: "notice", level: "warning", text: `Left out ${problem}` });

export async function scan(pie: Pie): Promise<Catalog> {
  const skills = new Map<string, Skill>();
  const problems: string[] = [];
  for (const place of await skillPlaces(pie)) {
    const before = problems.length;
    const headers = await headersIn(place, pie.home, (problem) => problems.push(problem));
    if (place.source === "flag" && headers.length === 0 && problems.length === before)
      problems.push(`${place.path}: it holds no skill.`);
    for (const [{ path, source, within }, { name: given, description, userOnly }] of headers) {
      if (!description) {
        problems.push(`${path}:1: a skill must start with frontmatter that has a description.`);
        continue;
      }
      const name = (given || nameFrom(path)).replace(/\s/g, "-");
      const hidden = skills.get(name.toLowerCase());
      const hides = hidden ? [...hidden.hides, hidden.path].filter((other) => other !== path) : [];
      skills.set(name.toLowerCase(), { name, description, userOnly, source, path, within, hides });
    }
  }
  return { skills, problems };
}

/** That of its folder for a SKILL.md, else its own. */
const nameFrom = (path: string): string => basename(path.replace(/([\\/]skill)?\.md$/i, ""));
