// `npm run catalogue` writes registry/index.json and its schema, by installing every known plugin and measuring it.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { conform } from "@pie/kernel";
import { Catalogue } from "@pie/packages";
import { scratch } from "@pie/testkit";

type Entry = Catalogue["plugins"][number];
type Listed = Omit<Entry, "name" | "shipped" | "price"> & Entry["price"] & { package: string; source: string };

const file = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const readJson = <T>(path: string): T => JSON.parse(readFileSync(file(path), "utf8"));
const writeJson = (path: string, value: unknown): void =>
  writeFileSync(file(path), `${JSON.stringify(value, null, 2)}\n`);

const place = scratch();
// The real home gives npm its settings; pie's own is new, and the user's skills must not count.
const env = {
  ...process.env,
  ...place.env,
  PIE_HOME: place.home,
  npm_config_userconfig: process.env.npm_config_userconfig,
};
const pie = <T>(...args: string[]): T =>
  JSON.parse(
    execFileSync(process.execPath, [file("dist/pie.cjs"), ...args, "--json"], {
      cwd: place.cwd,
      env,
      encoding: "utf8",
    }),
  ).data;

try {
  const shipped = pie<Listed[]>("list").map((plugin) => plugin.package);
  const carried = Object.entries(readJson<Record<string, { pie?: object }>>("dist/packages/index.json"));
  const others = [
    ...carried.flatMap(([name, json]) => (json.pie && !shipped.includes(name) ? name : [])),
    ...readJson<string[]>("registry/listed.json"),
  ];
  if (others.length > 0) pie("install", ...others.map((name) => `npm:${name}`));

  const runs = Array.from({ length: 6 }, () => pie<Listed[]>("list")).slice(1);
  const earlier = readJson<Catalogue>("registry/index.json").plugins;
  const plugins = (runs[0] ?? []).map(({ package: name, version, description, source, adds, tokens }, i): Entry => {
    const ms = runs.map((run) => run[i]?.ms ?? 0).sort((a, b) => a - b)[2] ?? 0;
    const evaluation =
      earlier.find((entry) => entry.name === name && entry.version === version)?.evaluation ?? "not measured";
    return { name, version, description, shipped: source === "builtin", adds, price: { tokens, ms }, evaluation };
  });
  writeJson(
    "registry/index.json",
    conform(Catalogue, { version: 1, plugins: plugins.sort((a, b) => (a.name < b.name ? -1 : 1)) }),
  );
  writeJson("registry/schema.json", Catalogue);
} finally {
  place[Symbol.dispose]();
}
