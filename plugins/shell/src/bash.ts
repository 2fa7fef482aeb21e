import { existsSync } from "node:fs";
import { PieError, type ToolContext, type ToolResult, Type, tool } from "@pie/kernel";
import { Command } from "./command.ts";
import { privateSubfolder } from "./private-folder.ts";
import { hasFailed, report, statusOf } from "./report.ts";
import { Seconds, Settings } from "./settings.ts";
import { inShell } from "./shells.ts";
import { stateOf } from "./state.ts";
import { watch } from "./watch.ts";

export const bash = tool({
  description: "Run a command in a fresh shell in the working directory, with no stdin. Use background for servers.",
  input: Type.Object({
    command: Type.String(),
    timeout: Type.Optional(Seconds),
    background: Type.Optional(Type.Boolean()),
  }),
  direct: true,
  effects: ["exec"],
  effectsOf: ({ command }) => [{ kind: "exec", target: command }],
  // Named one by one, so that the model cannot add `unconfined`.
  run: ({ command, timeout, background }, context) => runCommand({ command, timeout, background }, context),
});

export type CommandOptions = { command: string; timeout?: number; background?: boolean; unconfined?: boolean };

export async function runCommand(options: CommandOptions, context: ToolContext): Promise<ToolResult> {
  const { command: text, timeout, background, unconfined } = options;
  const { backgroundAfterSeconds } = context.settings(Settings);
  const cwd = startingFolder(context);
  const exec = await context.service("exec");
  context.signal.throwIfAborted();
  const child = await exec.spawn({ ...inShell(context, text), cwd, mergeOutput: true, asker: context, unconfined });
  const command = new Command(text, child, stateOf(context).spills, timeout);
  const patience = timeout ? undefined : backgroundAfterSeconds;
  if (!background) await watch(command, context, () => command.attend(context.signal, patience));
  return conclude(command, context, cwd === context.cwd ? [] : [`${context.cwd} is gone, so this ran in ${cwd}`]);
}

/** A command is written for the working folder, so none runs elsewhere until the model has been told. */
function startingFolder(context: ToolContext): string {
  if (existsSync(context.cwd)) return context.cwd;
  const state = stateOf(context);
  if (state.knowsFolderIsGone) return privateSubfolder(context, "stand-in");
  state.knowsFolderIsGone = true;
  throw new PieError("no_folder", `Not run: the working directory ${context.cwd} no longer exists.`, {
    hint: "Until it does, commands start in an empty temporary folder. Use absolute paths.",
  });
}

/** Whatever is still running by now goes on as a job. */
function conclude(command: Command, context: ToolContext, notes: string[]): ToolResult {
  if (command.stoppedFor === "request") {
    return { ...report(command, [...notes, "Interrupted by the user. It may have had effects."]), isError: true };
  }
  if (!command.running) return report(command, hasFailed(command) ? [...notes, statusOf(command)] : notes);

  const { jobs } = stateOf(context);
  const id = jobs.size + 1;
  jobs.set(id, command);
  const call = JSON.stringify({ name: "job", args: { action: "wait", id } });
  const howTo = `It goes on in the background as job ${id}: use_tool ${call}, or action "read" or "stop".`;
  return report(command, [...notes, `${statusOf(command)}. ${howTo}`], id);
}
