#!/usr/bin/env node
// The `pie` program: it makes a kernel, and hands over to the cli plugin.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as api from "@pie/kernel";
import * as nodeApi from "@pie/kernel/node";
import { pie as distribution, version } from "../../../package.json";
import type { Launcher } from "./services.ts";

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

async function main(): Promise<never> {
  const [cwd, env] = [process.cwd(), { ...process.env }];
  const home = resolve(env.PIE_HOME || join(homedir(), ".pie"));
  const kernel = api.createKernel({ cwd, root: repositoryOf(cwd) ?? cwd, home, env });
  const launcher: Launcher = {
    kernel,
    version,
    argv: process.argv.slice(2),
    stdout: process.stdout,
    shipped: distribution.plugins.map((folder) => join(__dirname, "..", folder)),
    code: { cache: join(home, "cache"), shared: { "@pie/kernel": api, "@pie/kernel/node": nodeApi } },
  };
  // The front end owns standard output; whatever else is printed goes to standard error.
  Object.defineProperty(process, "stdout", { get: () => process.stderr });

  const cli = nodeApi.locate(join(__dirname, "../plugins/cli"));
  await kernel.plugins.set([await cli.read(kernel.plugins, launcher.code)]);
  // A plugin may have left a timer running.
  process.exit(await (await kernel.service("cli")).main(launcher));
}

main().catch((error: unknown) => {
  process.stderr.write(`pie: ${api.messageOf(error)}\n`);
  process.exitCode = 1;
});
