import type { ToolContext } from "@pie/kernel";
import type {} from "@pie/models";
import type { Command } from "./command.ts";

/** Shows the user a command's output, without any key in it, until the wait is over. */
export async function watch(command: Command, context: ToolContext, wait: () => Promise<void>): Promise<void> {
  const redact = (await context.optional("credentials"))?.redactor() ?? ((piece: string): string => piece);
  const show = (piece: string, last?: boolean): void => {
    const delta = redact(piece, last);
    if (delta) context.update(delta);
  };
  await command.output.showDuring(wait(), show);
  show("", true);
}
