import type { CommandResult, Pie } from "@pie/kernel";
import { isOurScope } from "../bundled.ts";
import { type Entry, readCatalogue } from "../catalogue.ts";
import { explain } from "../fetch/failure.ts";
import { identityOf } from "../toggles.ts";

type Hit = Pick<Entry, "name" | "version" | "description"> & Partial<Entry>;
type NpmHit = { package: Partial<Hit> & { name: string; keywords?: string[]; "dist-tags"?: { latest?: string } } };

const KEYWORD = "pie-plugin";

export async function search(words: string[], { offline }: { offline?: boolean }, pie: Pie): Promise<CommandResult> {
  const { distribution, found } = await pie.service("loader");
  const matches = (...about: unknown[]): boolean =>
    words.every((word) => JSON.stringify(about).toLowerCase().includes(word.toLowerCase()));
  const catalogue = readCatalogue(distribution);
  const hits: Hit[] = catalogue.filter(({ name, description, adds }) =>
    matches(name, description, Object.values(adds)),
  );
  const help = ["`pie info NAME` shows what one adds; `pie install npm:NAME` installs it."];
  try {
    for (const { package: listed } of offline ? [] : await searchNpm(words, pie)) {
      const { name, keywords } = listed;
      const [version, description] = [listed.version ?? listed["dist-tags"]?.latest ?? "", listed.description ?? ""];
      // Whatever npm lists under @pie is a stranger's.
      const fresh = !isOurScope(name) && !catalogue.some((entry) => entry.name === name);
      if (fresh && keywords?.includes(KEYWORD) && matches(name, description, keywords))
        hits.push({ name, version, description });
    }
  } catch (error) {
    pie.show({
      type: "notice",
      level: "warning",
      text: explain("npm's results", error).message,
      hint: "Only the catalogue was searched.",
    });
  }
  const installed = new Set(found().flatMap(({ name, enabled }) => (enabled ? name : [])));
  const data = hits.map((hit) => ({
    evaluation: "not measured",
    ...hit,
    installed: installed.has(identityOf(hit.name)),
  }));
  const rows = data.map(({ name, version, price, description, installed: has }) => [
    name + (has ? " ✓" : ""),
    version,
    String(price?.tokens ?? "?").padStart(6),
    description.replace(/\s+/g, " ").slice(0, 100),
  ]);
  const table = { type: "table", columns: ["Plugin", "Version", "Tokens", "What it is"], rows } as const;
  return {
    data,
    meta: { count: data.length },
    help,
    view: rows.length > 0 ? { ...table, columns: [...table.columns] } : { type: "text", text: "Nothing was found." },
  };
}

async function searchNpm(words: string[], pie: Pie): Promise<NpmHit[]> {
  const { default: registry } = await import("npm-registry-fetch");
  const options = await (await import("../fetch/npm-options.ts")).npmOptions(pie);
  const ask = async (terms: string[]): Promise<NpmHit[]> => {
    const query = { text: terms.join(" "), size: "250" };
    const { objects } = await registry.json("/-/v1/search", {
      ...options,
      query,
      timeout: 10_000,
      retry: { retries: 0 },
    });
    return objects as NpmHit[];
  };
  const hits = await ask([`keywords:${KEYWORD}`, ...words]);
  // Private registries such as Verdaccio know no qualifiers, and match only names.
  return hits.length > 0 ? hits : ask([words[0] ?? "pie"]);
}
