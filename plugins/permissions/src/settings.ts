import { type Static, Type } from "@pie/kernel";

export const RULE = /^(read|write|exec|outside|net)(?:\((\s*\S[\s\S]*)\))?$/;

const FORMS = "read(PATH), write(PATH), exec(COMMAND), outside(COMMAND) or net(HOST)";
// A plain `pattern` would be checked alike, but its error would not say what a rule looks like.
const Rule = Type.String({ if: { pattern: RULE.source }, else: { const: FORMS } });
const rules = (description: string) => Type.Array(Rule, { default: [], description });
const paths = (description: string) => Type.Array(Type.String({ minLength: 1 }), { default: [], description });

const lists = {
  allow: rules("Rules for what runs unasked, such as exec(npm publish *)."),
  ask: rules("Rules for what is asked about."),
  deny: rules("Rules for what is refused. They win over all others."),
};

export const Settings = Type.Object({
  ...lists,
  network: Type.Unsafe<"ask" | "open" | "closed">({
    type: "string",
    enum: ["ask", "open", "closed"],
    default: "ask",
    description: "Whether a new host is asked about, allowed or refused.",
  }),
  ports: Type.Array(Type.Integer({ minimum: 1, maximum: 65535 }), {
    default: [],
    description: "Ports of this machine that commands may connect to.",
  }),
  writable: paths("More places that tools and commands may change."),
  hidden: paths("More places that commands cannot read, and file tools ask about."),
  projects: Type.Record(Type.String(), Type.Object(lists), {
    default: {},
    description: "Rules by project folder. Only those in your own settings count.",
  }),
});
export type Settings = Static<typeof Settings>;

export const Flags = Type.Object({
  allow: Type.Optional(
    Type.Array(Rule, { description: "Grant a rule such as 'net(example.com)'; may be repeated.", expects: FORMS }),
  ),
  yolo: Type.Optional(Type.Boolean({ description: "Run with no sandbox, rules or questions." })),
});
