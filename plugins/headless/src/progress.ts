import type { Output } from "@pie/cli";
import { type Event, isObject, textOf } from "@pie/kernel";

/** Tells a person at a terminal what the tools are doing, a line each. */
export function showProgress(event: Event, output: Output): void {
  if (event.type === "tool_execution_start") {
    const subject = Object.values(isObject(event.args) ? event.args : {}).find((value) => typeof value === "string");
    output.progress(`→ ${event.name} ${subject ?? ""}`);
  } else if (event.type === "tool_execution_end" && event.result.isError) {
    const lines = textOf(event.result).trim().split("\n");
    output.progress(`  ✗ ${event.result.details ? lines.at(-1) : lines[0]}`);
  }
}

/** Writes the model's text as it comes. A terminal can do with what a retry repeats; a pipe gets only the answer. */
export function liveText(output: Output): (event: Event) => void {
  let last = "\n";
  return (event) => {
    if (event.type === "message_update" && event.part === "text") output.write((last = event.delta));
    if (event.type === "message_end" && !last.endsWith("\n")) output.write((last = "\n"));
  };
}
