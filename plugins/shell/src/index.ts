import { definePlugin } from "@pie/kernel";
import { bash } from "./bash.ts";
import { checks } from "./checks.ts";
import type { Exec } from "./exec/types.ts";
import { job } from "./job.ts";
import { createExec, createShell, type Shell } from "./services.ts";
import { Settings } from "./settings.ts";
import { shellName } from "./shells.ts";

export type { Supervisor } from "./exec/supervisor.ts";
export type { Child, Exec, Exit, FullSpec, Outcome, ProcessSpec } from "./exec/types.ts";
export type { CommandDetails } from "./report.ts";
export type { Shell } from "./services.ts";

declare module "@pie/kernel" {
  interface Services {
    exec: Exec;
    shell: Shell;
  }
}

export default definePlugin({
  settings: Settings,
  services: { exec: createExec, shell: createShell },
  tools: { bash, job },
  checks,
  hooks: {
    request: {
      when: { setting: ["program"] },
      run(offer, context) {
        const name = shellName(context.settings(Settings).program ?? "bash");
        // On Windows the prompt names PowerShell, so even bash is news there.
        if (name === "bash" && process.platform !== "win32") return offer;
        const shell = `The bash tool runs commands in ${name}; use its syntax.`;
        return { ...offer, sections: { ...offer.sections, shell } };
      },
    },
  },
});
