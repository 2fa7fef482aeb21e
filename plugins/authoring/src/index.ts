import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import type {} from "@pie/cli";
import { type CommandResult, definePlugin, type Manifest, type Pie, PieError } from "@pie/kernel";
import type {} from "@pie/packages";
import { build } from "./build.ts";
import { check } from "./check.ts";
import { type Package, readPackage } from "./package.ts";
import { scaffold } from "./scaffold.ts";
import { vendor } from "./vendor.ts";

export default definePlugin({
  needs: { loader: "@pie/cli" },
  commands: {
    "plugin new": {
      description: "Start a plugin, with a tool, a slash command and a test.",
      usage: "<name>",
      run: ({ words: [name = ""] }, pie) => newCommand(name, pie),
    },
    "plugin build": {
      description: "Write a plugin's bundle and manifest.",
      usage: "[folder]",
      run: ({ words: [folder] }, pie) => buildCommand(packageAt(folder, pie), pie),
    },
    "plugin check": {
      description: "Find what is wrong with a plugin, and measure its price.",
      usage: "[folder]",
      run: ({ words: [folder] }, pie) => checkCommand(packageAt(folder, pie), pie),
    },
    "plugin vendor": {
      description: "Copy packages of pie's into the plugin here, for their types.",
      usage: "<name> [more...]",
      run: ({ words }, pie) => vendorCommand(words, pie),
    },
  },
});

function packageAt(given: string | undefined, { cwd }: Pie): Package {
  const folder = resolve(cwd, given ?? ".");
  // Bundlers and stack traces speak of real paths.
  return readPackage(existsSync(folder) ? realpathSync(folder) : folder);
}

async function newCommand(given: string, pie: Pie): Promise<CommandResult> {
  const loader = await pie.service("loader");
  const { name, folder } = await scaffold(given, pie.cwd, loader);
  if (loader.found().some((plugin) => plugin.name === name)) {
    const text = `There is a plugin named ${name} already. Where both are in force, yours replaces it.`;
    pie.show({ type: "notice", level: "warning", text });
  }
  const path = relative(pie.cwd, folder).replace(/^(?!\.\.|\w:)/, "./");
  const word = /^[\w./\\:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  const help = [`Try it:  pie -e ${word} "greet Ada"`, `Test it: cd ${word} && npm install && npm test`];
  return { data: { name, folder }, view: { type: "text", text: `Wrote ${name} to ${folder}.` }, help };
}

async function buildCommand(pack: Package, pie: Pie): Promise<CommandResult> {
  const { folder, json, entry } = pack;
  const manifest = await build(pack, (await pie.service("loader")).code);
  const done = entry ? `Built ${json.name ?? folder}.` : `${json.name ?? folder} has no code to build.`;
  const text = [done, ...contents(manifest)].join("\n  ");
  return { data: { name: json.name, folder, manifest }, view: { type: "text", text } };
}

function contents(manifest: Manifest): string[] {
  return Object.entries(manifest).flatMap(([kind, value]: [string, unknown]) => {
    if (typeof value !== "object") return [];
    const table: unknown = kind === "flags" || kind === "settings" ? manifest[kind]?.properties : value;
    return `${kind}: ${(Array.isArray(table) ? table : Object.keys(table ?? {})).join(", ")}`;
  });
}

async function checkCommand(pack: Package, pie: Pie): Promise<CommandResult> {
  const loader = await pie.service("loader");
  const name = pack.json.name ?? pack.folder;
  const findings = await check(pack, loader.code);
  const lines = findings.map(({ level, message, hint }) => `${level}: ${message}${hint ? `\n  ${hint}` : ""}`);
  const errors = findings.filter(({ level }) => level === "error").length;
  if (errors > 0) {
    const details = { plugin: "authoring", findings };
    const message = `${name} has ${errors} ${errors === 1 ? "error" : "errors"}.`;
    throw new PieError("check_failed", [message, ...lines].join("\n"), details);
  }
  const price = await (await pie.optional("prices"))?.measure(await loader.read(loader.locate(pack.folder, true)));
  lines.push(`${name} has no errors.`);
  if (price) lines.push(`Its price: ${price.tokens} tokens in each request, and ${price.ms} ms when it is first used.`);
  return { data: { name, findings, price }, view: { type: "text", text: lines.join("\n") } };
}

async function vendorCommand(names: string[], pie: Pie): Promise<CommandResult> {
  const files = vendor(names, packageAt(".", pie).folder, (await pie.service("loader")).distribution);
  const help = [`Now run: npm install --save-dev ${files.join(" ")}`];
  return { data: { files }, view: { type: "text", text: `Copied ${files.join(", ")}.` }, help };
}
