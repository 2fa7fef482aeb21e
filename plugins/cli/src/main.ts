import { constants } from "node:os";
import { blame, type Kernel, PieError, report, untilAborted } from "@pie/kernel";
import { logPath, TerminalHost } from "./host.ts";
import { Streams } from "./output.ts";
import { type Invocation, route } from "./route.ts";
import type { Launcher } from "./services.ts";

/** How long a front end has to wind up after a signal. */
const STOP_GRACE_MS = 5000;

/** Runs one command line, and gives its exit code. Whatever happens, plugins are unloaded and output is drained. */
export async function main(launcher: Launcher): Promise<number> {
  const { kernel } = launcher;
  const stop = new AbortController();
  let stoppedWith: number | undefined;
  const stopBy = (signal: "SIGINT" | "SIGTERM" | "SIGHUP" | "SIGPIPE"): void => {
    stoppedWith ??= 128 + (constants.signals[signal] ?? 13);
    stop.abort();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => (stop.signal.aborted && signal === "SIGINT" ? process.exit(stoppedWith) : stopBy(signal)));
  }
  const streams = new Streams(launcher.stdout, (error) => {
    if (error.code === "EPIPE") return stopBy("SIGPIPE");
    if (stoppedWith === undefined) streams.aside(`error: Cannot write the output: ${error.message}\n`);
    stoppedWith ??= 1;
    stop.abort();
  });
  const host = (kernel.launch.host = new TerminalHost(kernel, streams));
  const invocation: Invocation = {
    ...launcher,
    streams,
    signal: stop.signal,
    kind: "chat",
    format: "text",
    closers: [],
  };

  const fail = (thrown: unknown): number => stoppedWith ?? reportFailure(invocation, blame(thrown));
  let code = await untilAborted(Promise.race([route(invocation), crashes(kernel)]), stop.signal, STOP_GRACE_MS).catch(
    fail,
  );
  await host.logged();
  await kernel.close();
  for (const close of invocation.closers)
    await Promise.resolve()
      .then(close)
      .catch((error: unknown) => (code = fail(error)));
  await host.logged();
  await untilAborted(streams.drain(), stop.signal, 500).catch(() => {});
  return stoppedWith ?? code;
}

/** A stray error from a plugin's timer or promise is reported and survived. The promise rejects when pie cannot go on. */
function crashes(kernel: Kernel): Promise<never> {
  return new Promise((_, reject) => {
    const reported = new Set<string>();
    const onStray = (thrown: unknown): void => {
      const stack = thrown instanceof Error ? (thrown.stack ?? "") : "";
      const error = blame(thrown, kernel.plugins.sources.findLast(({ path }) => path && stack.includes(path))?.name);
      if (!reported.has(error.message)) report(kernel, error);
      reported.add(error.message);
    };
    process.on("uncaughtException", onStray).on("unhandledRejection", onStray);
    process.removeAllListeners("warning").on("warning", (warning) => kernel.log(warning));
    // Node would exit here, silently and with 0.
    process.once("beforeExit", () => {
      const hint = "Try again with --no-extensions and no -e.";
      reject(new PieError("stuck", "A plugin is waiting for something that can never happen.", { hint }));
    });
  });
}

function reportFailure({ kernel, streams, kind, format }: Invocation, error: PieError): number {
  const unexplained = error.code === "internal" || error.code === "plugin_failed";
  const { hint = unexplained ? `There is more in ${logPath(kernel.home)}.` : undefined } = error.details;
  if (error.code !== "usage") kernel.log(error);
  const data = { ...error.toJSON(), hint };
  if (format === "envelope") streams.json({ v: 1, ok: false, kind, error: data });
  else if (format === "events") streams.json({ type: "error", ...data });
  else kernel.show({ type: "notice", level: "error", text: error.message, hint });
  return error.code === "usage" ? 2 : 1;
}
