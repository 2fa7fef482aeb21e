import { type Context, command, definePlugin, type Offer, Type, tool, type UserMessage } from "@pie/kernel";
import { catalog, reload, scan } from "./catalog.ts";
import { listSkills } from "./listing.ts";
import { Flags } from "./places.ts";
import { expand, listTemplates } from "./templates.ts";
import { loadSkill, useSkill } from "./use.ts";

export type * from "./services.ts";

export default definePlugin({
  flags: Flags,
  tools: {
    skill: tool({
      description: "Load a skill, by {name}.",
      input: Type.Object({ name: Type.String() }),
      effects: [],
      run: ({ name }, context) => loadSkill(context, name, "model"),
    }),
  },
  commands: {
    "skills list": command({
      description: "List the skills and prompt templates, and where each comes from.",
      flags: Flags,
      run: (_input, pie) => listSkills(pie),
    }),
  },
  slash: {
    "skills/list": {
      description: "List the skills and prompt templates.",
      run: async (_text, context) => (await listSkills(context)).view,
    },
    "skills/use": {
      description: "Have the model follow a skill: /skills/use NAME [text]",
      run: useSkill,
    },
    "skills/reload": {
      description: "Read the skills from disk again.",
      run: async (_text, context) => ({ type: "text", text: `Skills: ${(await reload(context)).skills.size}.` }),
    },
  },
  services: { templates: (pie) => ({ list: () => listTemplates(pie) }) },
  // Early, so that other taps see what a template stands for.
  hooks: { input: { order: -100, run: expandTemplate }, request: offerSkills },
  checks: {
    files: {
      description: "Every skill and prompt template can be read.",
      async run(pie) {
        const { skills, problems } = await scan(pie);
        const templates = await listTemplates(pie, (text) => problems.push(text));
        if (problems.length === 0) return `Skills: ${skills.size}. Templates: ${templates.length}.`;
        return { warning: problems.join("\n"), hint: "Mend or remove each; until then it is left out." };
      },
    },
  },
});

async function expandTemplate(message: UserMessage, context: Context): Promise<UserMessage | undefined> {
  // A wrong --skill is refused here, before the message is logged.
  await catalog(context);
  const [first, ...others] = message.content;
  if (message.from || first?.type !== "text" || !first.text.startsWith("/")) return undefined;
  const text = await expand(first.text, context);
  return text === undefined ? undefined : { ...message, content: [{ type: "text", text }, ...others] };
}

async function offerSkills(offer: Offer, context: Context): Promise<Offer> {
  const { skills } = await catalog(context);
  const lines = [...skills.values()].flatMap(({ name, description, userOnly }) =>
    userOnly ? [] : `${name}: ${description}`,
  );
  const section = lines.length > 0 ? `Skills (first load any that fits the task):\n${lines.join("\n")}` : "";
  return { ...offer, sections: { ...offer.sections, skills: section } };
}
