import type { ToolResult } from "@pie/kernel";
import type { Command } from "./command.ts";

/** The `details` of a result of `bash`, or of `job` for one job. */
export type CommandDetails = {
  /** Null while the shell runs, and when a signal ended it. */
  exitCode: number | null;
  signal: string | null;
  timedOut: boolean;
  running: boolean;
  job?: number;
  /** The size of the cleaned output that this result covers. */
  totalBytes: number;
  truncated: boolean;
  spillPath?: string;
};

const WANTED_TERMINAL = /\/dev\/tty\b|not a (tty|terminal)|terminal (is required|prompts disabled)/i;
const NO_TERMINAL =
  "Commands get no terminal and no input. Use flags that ask nothing, or the terminal tool of @pie/pty if it is installed.";

export function statusOf(command: Command): string {
  const { exit, stoppedFor, running } = command;
  if (stoppedFor) return stoppedFor === "timeout" ? "Timed out and was killed" : "Stopped";
  if (!exit) return "Running";
  const ending = exit.signal ? `Killed by ${exit.signal}` : `Exit code ${exit.code}`;
  return running ? `${ending}, but a process that it started is still running` : ending;
}

export const hasFailed = ({ exit, stoppedFor }: Command): boolean =>
  stoppedFor ? stoppedFor === "timeout" : exit !== undefined && exit.code !== 0;

/** The command's unread output, followed by the notes in brackets. */
export function report(command: Command, notes: string[], job?: number): ToolResult {
  const { text, ...size } = command.output.take();
  const isError = hasFailed(command);
  const hints = [isError && WANTED_TERMINAL.test(text) && NO_TERMINAL, command.explain(text, isError)];
  const footer = [...notes, ...hints]
    .filter(Boolean)
    .map((note) => `[${note}]`)
    .join("\n");
  const gap = text && footer && !text.endsWith("\n") ? "\n" : "";
  const details: CommandDetails = {
    exitCode: command.exit?.code ?? null,
    signal: command.exit?.signal ?? null,
    timedOut: command.stoppedFor === "timeout",
    running: command.running,
    job,
    ...size,
  };
  return { content: text + gap + footer || "[No output]", isError, details };
}
