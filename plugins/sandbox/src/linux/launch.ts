import { type ChildProcess, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { BUILT, isWithin, statOf } from "../paths.ts";
import { standInFor } from "../secrets.ts";
import type { Mount } from "./layout.ts";
import { isVacant } from "./placeholders.ts";
import { CHANNEL_FD } from "./protocol.ts";
import { noUnixSockets } from "./seccomp.ts";

export type Plan = { mounts: Mount[]; temp: string; project?: string; ownNetwork: boolean };

export const ISOLATION = [
  ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
  ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
].flat();

/** Starts bubblewrap with the agent in it. */
export function launch(bwrap: string, plan: Plan, supervisorModule: string): ChildProcess {
  const inputs: (string | Buffer)[] = [];
  const input = (data: string | Buffer): string => String(CHANNEL_FD + inputs.push(data));
  const filter = plan.ownNetwork ? undefined : noUnixSockets();
  // Wherever pie is installed may be out of sight in there.
  const code = [
    ["--ro-bind", BUILT, "/dev/.pie/sandbox"],
    ["--ro-bind", dirname(supervisorModule), "/dev/.pie/shell"],
  ];
  const agent = ["/dev/.pie/sandbox/agent.cjs", `/dev/.pie/shell/${basename(supervisorModule)}`];
  const args = [
    ISOLATION,
    plan.ownNetwork ? ["--unshare-net"] : [],
    filter ? ["--seccomp", input(filter)] : [],
    ...code,
    mountArgs(plan, input),
    ["--chdir", "/"],
  ].flat();
  // Commands can read the variables of bubblewrap and the agent, so those get none. The options go by a pipe, or
  // `pkill -f` with any of their words would end the sandbox.
  const options = input(args.map((arg) => `${arg}\0`).join(""));
  // Each thread makes the agent slower to fork.
  const node = [process.execPath, "--v8-pool-size=1"];
  const child = spawn(bwrap, ["--args", options, ...node, ...agent, plan.ownNetwork ? "own" : "shared"], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "pipe", ...inputs.map(() => "pipe" as const)],
  });
  inputs.forEach((data, index) => feed(child.stdio[CHANNEL_FD + 1 + index] as Writable, data));
  return child;
}

/** bubblewrap waits for the end of each input, which `end` would send only once pie is idle. */
function feed(pipe: Writable, data: string | Buffer): void {
  pipe.on("error", () => {}).write(data);
  if (pipe.writableLength === 0) pipe.destroy();
  else pipe.end();
}

function mountArgs({ mounts, temp, project }: Plan, input: (data: string) => string): string[] {
  const sealed: string[] = [];
  const empty = (path: string): string[] => {
    // Only at the end, since deeper mounts need their folders made in it.
    if (mounts.findLast((mount) => mount.path === path)?.kind.match(/veil|hidden/)) sealed.push("--remount-ro", path);
    return ["--tmpfs", path];
  };
  const args = mounts.flatMap(({ kind, path }) => {
    if (dirname(path) === "/tmp") removeLink(join(temp, basename(path)));
    if (kind === "temp") return ["--bind", temp, path];
    if (kind === "writable") return ["--bind", path, path];
    if (kind === "readOnly" && isVacant(path)) {
      // git leaves alone a folder in which all is ignored. The machine's own stays empty.
      sealed.push("--remount-ro", path);
      return ["--tmpfs", path, "--file", input("*\n"), join(path, ".gitignore")];
    }
    if (kind === "shown" || kind === "readOnly") return statOf(path) ? ["--ro-bind", path, path] : [];
    if (kind === "hidden" && project && isWithin(path, project)) {
      // git would stage an empty file as emptied, and an empty folder as deleted. It stages nothing that it cannot open.
      if (!isFolder(path)) return ["--ro-bind", "/dev/null", path];
      const leadsOn = mounts.some((other) => other.path !== path && isWithin(other.path, path));
      if (!leadsOn) return ["--perms", "0000", ...empty(path)];
    }
    return kind === "veil" || isFolder(path) ? empty(path) : ["--ro-bind-data", input(standInFor(path)), path];
  });
  return [...args, ...sealed];
}

/** An earlier command may have left a link where bubblewrap is about to mount. */
function removeLink(path: string): void {
  if (statOf(path)?.isSymbolicLink()) rmSync(path);
}

const isFolder = (path: string): boolean => statOf(path)?.isDirectory() ?? false;
