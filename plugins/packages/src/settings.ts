import { Type } from "@pie/kernel";

export const Settings = Type.Object({
  allowScripts: Type.Record(Type.String(), Type.Boolean(), {
    default: {},
    description: "The packages whose install scripts may run: NAME for one from a registry, else NAME@SOURCE.",
  }),
});
