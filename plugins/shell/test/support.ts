import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { harness } from "@pie/testkit";
import { vi } from "vitest";
import shell from "../src/index.ts";

export async function withShell({ plugins = {}, shellSettings = {}, ...options } = {}) {
  const pie = await harness({ plugins: { shell, ...plugins }, settings: { shell: shellSettings }, ...options });
  return Object.assign(pie, {
    bash: (command, more = {}) => pie.call("bash", { command, ...more }),
    job: (action, more = {}) => pie.call("job", { action, ...more }),
    live: () => pie.events.filter((event) => event.type === "tool_execution_update").map((event) => event.delta),
  });
}

/** A dead process that nobody has reaped yet does not count. */
export const isAlive = (pid) => /^[^Z]/.test(String(spawnSync("ps", ["-o", "stat=", "-p", String(pid)]).stdout).trim());

export const eventually = (check) => vi.waitUntil(check, { timeout: 20_000, interval: 10 });

/** The process id that a command writes to the file, once it has. */
export const pidIn = (place, name) => eventually(() => existsSync(place.path(name)) && Number(place.read(name)));

/** A program that writes its id to the file and stays. */
export const sleeper = (name) => `sh -c 'echo $$ > ${name}; exec sleep 60'`;

/** Shell that goes on once the test has made the file. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;
