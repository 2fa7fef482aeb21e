import { definePlugin } from "@pie/kernel";
import { Flags, modeOf, obeyFlag } from "./mode.ts";
import { scratch } from "./scratch.ts";
import { slash } from "./slash.ts";
import { stateOf } from "./state.ts";
import { step } from "./step.ts";
import { submit } from "./submit.ts";
import { sectionsFor } from "./text.ts";

export type { Plan, State } from "./state.ts";

const flagged = { flag: ["plan"] };
const everOn = { entry: ["plan"] };

export default definePlugin({
  flags: Flags,
  needs: { policy: "@pie/permissions", shellParser: "@pie/permissions" },
  tools: { plan_submit: submit, plan_step: step, plan_scratch: scratch },
  slash: { plan: slash, "tools/plan": slash },
  hooks: {
    // A host may run a tool before any input.
    input: { when: flagged, order: -100, run: obeyFlag },
    call: { when: flagged, run: obeyFlag },
    // The permissions gate does the refusing, as it also sees conversations that have no entry of this plugin's.
    gate: { when: everOn, order: -100, run: (_, context) => modeOf(context).follow(context) },
    request: {
      when: everOn,
      async run(offer, context) {
        await modeOf(context).follow(context);
        return { ...offer, sections: { ...offer.sections, ...sectionsFor(stateOf(context.conversation)) } };
      },
    },
  },
});
