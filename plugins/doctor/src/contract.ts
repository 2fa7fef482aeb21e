import { Type } from "@pie/kernel";

export const EXIT_CODES = {
  0: "Success.",
  1: "Failure.",
  2: "Wrong usage.",
  129: "Stopped by SIGHUP.",
  130: "Stopped by SIGINT.",
  141: "Standard output was closed.",
  143: "Stopped by SIGTERM.",
};

/** The one line that a command prints with `--json`. */
export const ENVELOPE = Type.Object({
  v: Type.Literal(1),
  ok: Type.Boolean(),
  kind: Type.String({ description: 'The command, such as "models.list".' }),
  data: Type.Optional(Type.Unknown({ description: "The result. A failure may have one too." })),
  meta: Type.Optional(Type.Object({}, { description: "Counts and cursors." })),
  help: Type.Optional(Type.Array(Type.String(), { description: "What to do next." })),
  error: Type.Optional(
    Type.Object(
      {
        code: Type.String(),
        message: Type.String(),
        hint: Type.Optional(Type.String()),
        plugin: Type.Optional(Type.String()),
        retryAfterMs: Type.Optional(Type.Number()),
      },
      { description: "There when ok is false." },
    ),
  ),
});
