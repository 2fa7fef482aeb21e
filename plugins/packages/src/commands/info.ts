import { type CommandResult, checkManifest, type Pie, PieError } from "@pie/kernel";
import { additionsOf, describeAdditions, describeEvaluation, type Entry, readCatalogue } from "../catalogue.ts";
import { isPackageName } from "../lockfile.ts";
import { parseSource } from "../source.ts";
import { identityOf } from "../toggles.ts";

type About = Pick<Entry, "name" | "adds"> & Partial<Entry> & { path?: string };

/** Looks among the plugins in force, then in the catalogue, then at the source itself. */
export async function info(given: string, pie: Pie): Promise<CommandResult> {
  const { found, distribution } = await pie.service("loader");
  const name = /(?<=[^:])@/.test(given) ? undefined : identityOf(given);
  const entry = readCatalogue(distribution).find((each) => identityOf(each.name) === name);
  const source = pie.plugins.sources.find((each) => each.name === name);
  let about: About;
  if (source) {
    const { package: json, path } = found().findLast((plugin) => plugin.name === name) ?? {};
    const price = await (await pie.service("prices")).measure(source);
    about = { ...entry, ...json, name: json?.name ?? source.name, path, adds: additionsOf(source.manifest), price };
  } else {
    about = entry ?? (await fromSource(given, pie));
  }
  const data = { evaluation: "not measured" as const, ...about, installed: source !== undefined };
  const { version = "", description, adds, price, path } = data;
  const cost = price ? `${price.tokens} tokens a request, ${price.ms} ms at first use` : "not measured";
  const facts = [
    ...describeAdditions(adds),
    `price: ${cost}`,
    `score: ${describeEvaluation(data)}`,
    `installed: ${path ?? "no"}`,
  ];
  const text = [`${data.name} ${version}`, description ?? [], facts.map((fact) => `  ${fact}`)].flat().join("\n");
  return { data, view: { type: "text", text } };
}

async function fromSource(given: string, pie: Pie): Promise<About> {
  const source = parseSource(isPackageName(given.replace(/(?<=.)@[^@]*$/, "")) ? `npm:${given}` : given, pie.cwd);
  const fetcher = await (await import("../install.ts")).openFetcher(pie, pie.home);
  const { name, version, description, pie: manifest } = await fetcher.describe(source);
  if (!manifest) throw new PieError("invalid_plugin", `${name} is no pie plugin: its package.json has no "pie".`);
  return { name, version, description, adds: additionsOf(checkManifest(manifest)) };
}
