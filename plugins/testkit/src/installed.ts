import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { type Files, type Scratch, scratch } from "./scratch.ts";
import { type Api, type ModelServer, modelServer, type WireStep } from "./server.ts";

export interface Finished {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Started {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: Omit<Finished, "code">;
  finished: Promise<Finished>;
}

export interface RunOptions {
  env?: Record<string, string>;
  cwd?: string;
}

export interface Installed extends Omit<Scratch, typeof Symbol.dispose>, AsyncDisposable {
  server: ModelServer;
  /** The program and arguments that start pie. */
  command: [string, ...string[]];
  /** Runs pie to its end, with `input` as its standard input. */
  run(args: string[], options?: RunOptions & { input?: string | Uint8Array }): Promise<Finished>;
  /** Starts pie, and leaves its standard input open. */
  start(args: string[], options?: RunOptions): Started;
}

export interface InstalledOptions {
  replies?: (string | WireStep)[];
  files?: Files;
  api?: Api;
}

/** The real `pie` (the script that PIE_BIN names, else the one on PATH) as a new user with a scripted model has it. */
export async function installed({ replies, files, api }: InstalledOptions = {}): Promise<Installed> {
  const server = await modelServer(replies);
  const { [Symbol.dispose]: remove, ...place } = scratch({ "~/.pie/models.json": server.modelsJson(api), ...files });
  const command: Installed["command"] = process.env.PIE_BIN ? [process.execPath, process.env.PIE_BIN] : ["pie"];
  const started: Started[] = [];

  function start(args: string[], { env, cwd = "." }: RunOptions = {}): Started {
    const child = spawn(command[0], [...command.slice(1), ...args], {
      cwd: place.path(cwd),
      env: { ...place.env, ...env },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
    // pie may be done before it has read all of its input.
    child.stdin.on("error", () => {});
    const running = { child, output, finished: once(child, "close").then(([code]) => ({ code, ...output })) };
    started.push(running);
    return running;
  }

  return {
    ...place,
    server,
    command,
    start,
    run(args, options = {}) {
      const { child, finished } = start(args, options);
      child.stdin.end(options.input);
      return finished;
    },
    async [Symbol.asyncDispose]() {
      for (const { child } of started) child.kill("SIGKILL");
      await Promise.all(started.map(({ finished }) => finished));
      await server[Symbol.asyncDispose]();
      remove();
    },
  };
}
