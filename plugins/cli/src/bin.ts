#!/usr/bin/env node
// The `pie` program: it makes a kernel, and hands over to the cli plugin.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type * as Api from "@pie/kernel";
import type * as NodeApi from "@pie/kernel/node";
import { type CodeOptions, isRepository, runBundle } from "@pie/kernel/node";
import { pie as distribution, version } from "../../../package.json";
import type { Launcher } from "./services.ts";

function repositoryOf(folder: string): string | undefined {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

async function main(): Promise<never> {
  const [cwd, env] = [process.cwd(), { ...process.env }];
  const home = resolve(env.PIE_HOME || join(homedir(), ".pie"));
  // The kernel is loaded as plugins are, to have its compiled code kept too.
  // That holds only what the first run ran, so commands, which run other code than tasks do, have their own.
  const use = /^([a-z]+|-v|-h|--version|--help)$/.test(process.argv[2] ?? "") ? "commands" : "tasks";
  const code: CodeOptions = {
    cache: join(home, "cache"),
    compiled: join(home, "cache", `${use}-${process.version}`),
    shared: {},
  };
  const modules = new Map();
  const api = runBundle(join(__dirname, "../kernel/dist/index.cjs"), code, modules) as typeof Api;
  const nodeApi = runBundle(join(__dirname, "../kernel/dist/node.cjs"), code, modules) as typeof NodeApi;
  code.shared = { "@pie/kernel": api, "@pie/kernel/node": nodeApi };

  const kernel = api.createKernel({ cwd, root: repositoryOf(cwd) ?? cwd, home, env });
  const launcher: Launcher = {
    kernel,
    version,
    argv: process.argv.slice(2),
    stdout: process.stdout,
    distribution: join(__dirname, ".."),
    shipped: distribution.plugins.map((folder) => join(__dirname, "..", folder)),
    code,
  };
  // The front end owns standard output; whatever else is printed goes to standard error.
  Object.defineProperty(process, "stdout", { get: () => process.stderr });

  const path = join(__dirname, "../plugins/cli");
  const manifest: Api.Manifest = JSON.parse(readFileSync(join(path, "package.json"), "utf8")).pie;
  await kernel.plugins.set([{ name: "cli", path, ...(await nodeApi.fromManifest(path, manifest, code)) }]);
  // A plugin may have left a timer running.
  process.exit(await (await kernel.service("cli")).main(launcher));
}

main().catch((error: unknown) => {
  process.stderr.write(`pie: ${String(error)}\n`);
  process.exitCode = 1;
});
