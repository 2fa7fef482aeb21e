import type { CommandResult, Pie } from "@pie/kernel";
import { additionsOf, readCatalogue } from "../catalogue.ts";

export async function list(pie: Pie): Promise<CommandResult> {
  const { found, distribution } = await pie.service("loader");
  const prices = await (await pie.service("prices")).measureAll();
  const catalogue = new Map(readCatalogue(distribution).map((entry) => [entry.name, entry]));
  const origins = new Map(found().map((plugin) => [plugin.name, plugin]));
  const data = pie.plugins.sources.map(({ name, manifest }) => {
    const { source, package: json } = origins.get(name) ?? {};
    const evaluation = catalogue.get(json?.name ?? "")?.evaluation ?? "not measured";
    const about = { package: json?.name, version: json?.version, description: json?.description };
    return { name, ...about, source, tokens: 0, ms: 0, ...prices.get(name), evaluation, adds: additionsOf(manifest) };
  });
  const rows = data.map(({ name, version = "", source = "", tokens, ms, evaluation }) => {
    const score = typeof evaluation === "string" ? evaluation : evaluation.verdict;
    return [name, version, source, String(tokens).padStart(6), ms.toFixed(1).padStart(7), score];
  });
  return {
    data,
    meta: { count: data.length },
    view: { type: "table", columns: ["Plugin", "Version", "Source", "Tokens", "Load ms", "Score"], rows },
    help: ["Tokens are paid with each request; load time only when the plugin is first used."],
  };
}
