import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { harness } from "@pie/testkit";
import { vi } from "vitest";
import shell from "../src/index.ts";

/** The sandbox runs these tests again, with its own plugins here. */
export const alongside = { plugins: {} };

export async function withShell({ plugins = {}, shellSettings = {}, ...options } = {}) {
  const pie = await harness({
    plugins: { shell, ...alongside.plugins, ...plugins },
    settings: { shell: shellSettings },
    ...options,
  });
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
export async function pidIn(place, name) {
  const pid = await eventually(() => existsSync(place.path(name)) && Number(place.read(name)));
  return processesIn(place.cwd).find(({ inner }) => inner === pid)?.pid ?? pid;
}

/** Those that work in the folder. In a sandbox, each knows itself by another id. */
export const processesIn = (folder) =>
  (existsSync("/proc") ? readdirSync("/proc") : []).filter(Number).flatMap((pid) => {
    try {
      const inner = Number(/^NSpid:.*\s(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
      return readlinkSync(`/proc/${pid}/cwd`) === folder ? [{ pid: Number(pid), inner }] : [];
    } catch {
      return [];
    }
  });

/** A program that writes its id to the file and stays. */
export const sleeper = (name) => `sh -c 'echo $$ > ${name}; exec sleep 60'`;

/** Shell that goes on once the test has made the file. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;
