import { Type } from "@pie/kernel";

export const Settings = Type.Object({
  allowScripts: Type.Record(Type.String(), Type.Boolean(), {
    default: {},
    description: "The packages, by name, whose install scripts may run.",
  }),
});
