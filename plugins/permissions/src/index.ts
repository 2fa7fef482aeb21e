import { command, definePlugin, PieError, type View } from "@pie/kernel";
import { gate } from "./gate.ts";
import { guardOf } from "./guard.ts";
import { trackProcesses } from "./processes.ts";
import { createPolicy } from "./service.ts";
import { Flags, Settings } from "./settings.ts";

export type * from "./commands/script.ts";
export type * from "./policy.ts";

const YOLO: View = {
  type: "notice",
  level: "warning",
  text: "YOLO: there is no sandbox, and nothing is asked or denied.",
};
const GUARDED: View = { type: "notice", level: "info", text: "The sandbox and the permission rules hold again." };

export default definePlugin({
  settings: Settings,
  flags: Flags,
  needs: { store: "@pie/store" },
  services: {
    policy: createPolicy,
    async shellParser(pie) {
      const { parseScript } = await import("./commands/parse.ts");
      return { parse: async (text) => parseScript(text, (await guardOf(pie).inForce()).book.shell) };
    },
  },
  wraps: { exec: trackProcesses },
  hooks: {
    // Last, so that nobody is asked about a call that another gate denies.
    gate: { order: 100, run: gate },
    input: {
      when: { flag: ["yolo"] },
      run(_, context) {
        const guard = guardOf(context);
        if (guard.yolo && !guard.announced) context.show(YOLO);
        guard.announced = true;
      },
    },
  },
  slash: {
    "settings/yolo": {
      description: "Lift the sandbox and all rules until pie exits, or put them back.",
      run(text, context) {
        if (!/^(on|off|)$/.test(text)) throw new PieError("usage", "/settings/yolo takes on or off, or nothing.");
        const guard = guardOf(context);
        guard.yolo = text === "" ? !guard.yolo : text === "on";
        return guard.yolo ? YOLO : GUARDED;
      },
    },
  },
  commands: {
    permissions: command({
      description: "Show what tools and commands may do here.",
      run: async (_, pie) => (await import("./summary.ts")).summarize(pie),
    }),
  },
  checks: {
    workspace: {
      description: "The workspace",
      async run(pie) {
        const { workspace, top } = (await guardOf(pie).inForce()).site;
        const hint = "Start pie in a project's folder, or add places to permissions.writable in settings.json.";
        return workspace ?? { warning: `${top} is too wide to be a workspace, so nothing in it is writable.`, hint };
      },
    },
  },
});
