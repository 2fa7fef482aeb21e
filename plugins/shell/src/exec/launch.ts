import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import type { Pipe, Pipes } from "./pipes.ts";
import type { Child, Exit, FullSpec } from "./types.ts";

export type Launched = Omit<Child, "finished" | "stop">;

const WINDOWS = process.platform === "win32";

/** Starts a program in a new session, which has no terminal for it to take over. */
export async function launch(spec: FullSpec, pipes: Pipes): Promise<Launched> {
  const pipe = spec.mergeOutput ? pipes.take() : undefined;
  try {
    const child = start(spec, pipe);
    const exited = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
    await once(child, "spawn");
    const stdout = pipe ? new Socket({ fd: pipe.read, writable: false }) : (child.stdout as Readable);
    const [stdin, stderr] = [child.stdin ?? undefined, child.stderr ?? undefined];
    return { pid: child.pid as number, stdin, stdout, stderr, exited };
  } catch (error) {
    if (pipe) closeSync(pipe.read);
    throw new Error(`Could not start ${spec.program}: ${explain(error as Error, spec)}.`);
  } finally {
    if (pipe) closeSync(pipe.write);
  }
}

function start(spec: FullSpec, pipe: Pipe | undefined): ChildProcess {
  const { program, args = [], cwd, env } = spec;
  const input = spec.pipeInput ? "pipe" : "ignore";
  const options = { cwd, env, detached: !WINDOWS, windowsHide: true, windowsVerbatimArguments: spec.verbatimArgs };
  if (pipe) return spawn(program, args, { ...options, stdio: [input, pipe.write, pipe.write] });
  if (!spec.mergeOutput || WINDOWS) return spawn(program, args, { ...options, stdio: [input, "pipe", "pipe"] });
  // Node cannot give one of its own pipes to both outputs. sh can, and then becomes the program.
  const merged = ["-c", 'exec "$@" 2>&1', "sh", program, ...args];
  return spawn("/bin/sh", merged, { ...options, stdio: [input, "pipe", "ignore"] });
}

function explain({ code, message }: NodeJS.ErrnoException, { cwd, args = [] }: FullSpec): string {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  if (args.some((arg) => arg.includes("\0"))) return "an argument holds a NUL character";
  if (code === "ENOENT") return "there is no such program";
  if (code === "EACCES") return "permission was denied";
  if (code === "E2BIG" || code === "ENAMETOOLONG") return "the command is too long; put it in a file and run that";
  return message;
}
