import { Type } from "@pie/kernel";

const flag = (description: string, short?: string) => Type.Optional(Type.Boolean({ description, short }));

export const Flags = Type.Object({
  print: Type.Optional(
    Type.Boolean({ short: "p", wordsAreTask: true, description: "Do the task, print the answer and exit." }),
  ),
  "raw-output": flag("Print only the answer, exactly, with no progress."),
  "json-output": flag("Print the answer and its cost as one line of JSON."),
  "json-events": flag("Print each event as a line of JSON; the same as --mode json."),
  "event-detail": Type.Optional(
    Type.Union([Type.Literal("compact"), Type.Literal("full")], {
      description: "Whether events cut long tool output.",
    }),
  ),
  "max-turns": Type.Optional(Type.Integer({ minimum: 1, description: "Stop a task after this many replies." })),
  "max-cost": Type.Optional(
    Type.Number({ exclusiveMinimum: 0, description: "Stop a task once it has cost this many dollars." }),
  ),
});
