import { Type } from "@pie/kernel";

export const MAX_SECONDS = 3600;

/** A wrong value is answered with this schema, which names the unit and the range. */
export const Seconds = Type.Number({ description: "seconds", minimum: 1, maximum: MAX_SECONDS });

export const Settings = Type.Object({
  program: Type.Optional(
    Type.String({
      description: "The shell, as a name on PATH or a path. By default bash, else sh; on Windows, PowerShell.",
      minLength: 1,
    }),
  ),
  backgroundAfterSeconds: Type.Number({
    description: "How long a command with no timeout is awaited before it becomes a background job.",
    exclusiveMinimum: 0,
    maximum: MAX_SECONDS,
    default: 120,
  }),
});
