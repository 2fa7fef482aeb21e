import {
  type Call,
  type Context,
  definePlugin,
  isObject,
  type Offer,
  PieError,
  type ToolSpec,
  Type,
  tool,
} from "@pie/kernel";

const NAME = "use_tool";
const DESCRIPTION = "Run one of the tools below. Leave out args to get its schema and guide.";
const MAX_SUMMARY_CHARS = 100;

const Settings = Type.Object({
  direct: Type.Array(Type.String(), { default: [], description: "Tools whose whole schema goes in every request." }),
  deferred: Type.Array(Type.String(), {
    default: [],
    description: "Tools to defer, though their author made them direct.",
  }),
});

export default definePlugin({
  settings: Settings,
  tools: {
    [NAME]: tool({
      description: DESCRIPTION,
      input: Type.Object({ name: Type.String(), args: Type.Optional(Type.Object({})) }),
      effects: [],
      direct: true,
      // A call with args never gets here: the `call` tap has made it a call of that tool.
      run({ name }, { plugins }) {
        const tools = plugins.offered("tools");
        const found = tools.get(name)?.declared;
        if (!found)
          throw new PieError(
            "unknown_tool",
            `There is no tool named "${name}". There are: ${[...tools.keys()].sort().join(", ")}.`,
          );
        const usage = `To run it, call ${NAME} with its name and args ({} for none).`;
        return [found.description, found.guide, `Schema: ${JSON.stringify(found.input)}`, usage]
          .filter(Boolean)
          .join("\n");
      },
    }),
  },
  hooks: {
    call: { order: -100, run: unwrap },
    request: { order: 100, run: defer },
  },
});

/** Makes `use_tool({name, args})` a call of that tool, so that gates and ordering see what really runs. */
function unwrap(call: Call): Call | undefined {
  if (call.name !== NAME || !isObject(call.args)) return undefined;
  const { name, args, ...strays } = call.args;
  if (typeof name !== "string" || args == null || Object.keys(strays).length > 0) return undefined;
  return unwrap({ id: call.id, name, args }) ?? { id: call.id, name, args };
}

/** The first request lists deferred tools in use_tool's description. Later ones keep that, and add a note of changes. */
function defer({ sections, tools }: Offer, { conversation, plugins, settings }: Context): Offer {
  const { direct, deferred } = settings(Settings);
  const fixed = conversation.offer?.tools;
  const listedBefore = fixed
    ?.find((spec) => spec.name === NAME)
    ?.description.split("\n")
    .slice(1);
  const isDirect = ({ name }: ToolSpec): boolean => {
    if (name === NAME) return true;
    if (fixed && listedBefore) return fixed.some((spec) => spec.name === name);
    return (
      direct.includes(name) ||
      (!deferred.includes(name) && plugins.offered("tools").get(name)?.declared.direct === true)
    );
  };
  const lines = tools.filter((spec) => !isDirect(spec)).map(summary);
  const offered = tools
    .filter(isDirect)
    .map((spec) => (spec.name === NAME ? { ...spec, description: [DESCRIPTION, ...lines].join("\n") } : spec));
  return { sections: { ...sections, tools: listedBefore ? changes(listedBefore, lines) : "" }, tools: offered };
}

function summary({ name, description }: ToolSpec): string {
  const [sentence = ""] = description.trim().split(/(?<=[.!?])\s+(?=\p{Lu})|\s*\n/u, 1);
  return `${name}: ${sentence.length > MAX_SUMMARY_CHARS ? `${sentence.slice(0, MAX_SUMMARY_CHARS).toWellFormed()}…` : sentence}`;
}

function changes(before: string[], now: string[]): string {
  const nameOf = (line: string): string => line.slice(0, line.indexOf(":"));
  const [known, present] = [new Set(before), new Set(now.map(nameOf))];
  const added = now.filter((line) => !known.has(line));
  const gone = before.map(nameOf).filter((name) => !present.has(name));
  const notes = [
    added.length > 0 && `${NAME} also runs:\n${added.join("\n")}`,
    gone.length > 0 && `No longer available: ${gone.join(", ")}.`,
  ];
  return notes.filter(Boolean).join("\n");
}
