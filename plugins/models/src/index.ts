import { conform, definePlugin, type Pie } from "@pie/kernel";
import { Catalog, nameOf } from "./catalog.ts";
import { checks } from "./checks.ts";
import { chooseModel, Flags, rememberModel, usable } from "./choice.ts";
import { commands } from "./commands.ts";
import { thinkingLevel } from "./schema.ts";
import { Secrets } from "./secrets.ts";
import { warnOfShortInput } from "./short-input.ts";

export type * from "./services.ts";

const loaded = new WeakMap<Pie["plugins"], { catalog: Catalog; secrets: Secrets }>();

/** models.json is read once for each kernel, when it is first needed. */
function state(pie: Pie): { catalog: Catalog; secrets: Secrets } {
  const known = loaded.get(pie.plugins);
  if (known) return known;
  const catalog = new Catalog(pie);
  loaded.set(pie.plugins, { catalog, secrets: new Secrets(catalog) });
  return state(pie);
}

export default definePlugin({
  flags: Flags,
  commands,
  checks,
  slash: {
    model: {
      description: "Show the model, or change it: /model provider/id",
      run(wanted, context) {
        const [{ catalog }, { conversation }] = [state(context), context];
        if (wanted) conversation.model = usable(catalog.find(wanted), catalog);
        const model = chooseModel(conversation, catalog, context);
        if (wanted) rememberModel(conversation, model);
        return { type: "text", text: nameOf(model) };
      },
    },
    thinking: {
      description: "Show how much the model thinks, or change it: /thinking high",
      run(level, context) {
        const { conversation } = context;
        if (level) conversation.thinking = conform(thinkingLevel(), level, "thinking");
        const model = chooseModel(conversation, state(context).catalog, context);
        if (level) rememberModel(conversation, model);
        return { type: "text", text: conversation.thinking ?? "the model's default" };
      },
    },
  },
  services: {
    models: (pie) => ({
      list: () => state(pie).catalog.models,
      choose: (conversation) => chooseModel(conversation, state(pie).catalog, pie),
    }),
    credentials: (pie) => ({
      keyFor: async (model) => state(pie).catalog.keyFor(model),
      secretVariables: () => state(pie).secrets.variables,
      redact: (text) => state(pie).secrets.hide(text),
      redactor: () => state(pie).secrets.hider(),
    }),
  },
  hooks: {
    // Late, so that keys are hidden in whatever other taps have added.
    input: {
      order: 1000,
      run(message, context) {
        const { catalog, secrets } = state(context);
        rememberModel(context.conversation, chooseModel(context.conversation, catalog, context));
        return secrets.hide(message);
      },
    },
    request: {
      order: 1000,
      run: (offer, context) => ({ ...offer, sections: state(context).secrets.hide(offer.sections) }),
    },
    result: {
      order: 1000,
      run: ({ call, result }, context) => ({ call, result: state(context).secrets.hide(result) }),
    },
    gate: {
      when: { effect: ["write", "exec"] },
      run({ args }, context) {
        const mark = state(context).secrets.markIn(args);
        if (mark)
          return {
            deny: `${mark} stands for a key that you cannot see; using it would not work, and writing it would destroy the key.`,
          };
      },
    },
    event: { when: { event: ["message_end"] }, run: warnOfShortInput },
  },
});
