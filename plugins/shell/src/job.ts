import { PieError, Type, tool } from "@pie/kernel";
import type { Command } from "./command.ts";
import { report, statusOf } from "./report.ts";
import { Seconds, Settings } from "./settings.ts";
import { stateOf } from "./state.ts";
import { watch } from "./watch.ts";

export const job = tool({
  description: "Read, wait for, stop or list background jobs.",
  guide: "read gives the output since the last read; wait does so once the job has ended or the timeout has passed.",
  input: Type.Object({
    action: Type.Unsafe<"read" | "wait" | "stop" | "list">({ type: "string", enum: ["read", "wait", "stop", "list"] }),
    id: Type.Optional(Type.Integer()),
    timeout: Type.Optional(Seconds),
  }),
  effects: ["exec"],
  // A wait counts as exec so that the calls after it see what the job did. The targets are a shell's words for each.
  effectsOf({ action, id }) {
    if (action === "read" || action === "list") return [];
    return [{ kind: "exec", target: `${action === "stop" ? "kill" : "wait"} %${id ?? ""}` }];
  },

  async run({ action, id, timeout }, context) {
    const { jobs } = stateOf(context);
    if (action === "list") return list(jobs);
    if (id === undefined) throw new PieError("invalid", `To ${action} a job, give its id.\n${list(jobs)}`);
    const command = jobs.get(id);
    if (!command) throw new PieError("no_job", `There is no job ${id}; jobs end when pie exits.\n${list(jobs)}`);

    if (action === "stop") await command.stop("request");
    if (action === "wait") {
      const seconds = timeout ?? context.settings(Settings).backgroundAfterSeconds;
      await watch(command, context, () => command.wait(context.signal, seconds));
    }
    return report(command, [headline(id, command)], id);
  },
});

/** The time makes each wait's result differ, so patience is not mistaken for a loop. */
const headline = (id: number, command: Command): string =>
  `Job ${id}, after ${command.seconds.toFixed(1)} s: ${statusOf(command)}`;

function list(jobs: Map<number, Command>): string {
  const lines = [...jobs].map(([id, command]) => `${headline(id, command)}. $ ${abridge(command.text)}`);
  return lines.join("\n") || "There are no jobs.";
}

function abridge(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > 100 ? `${line.slice(0, 100)}…` : line;
}
