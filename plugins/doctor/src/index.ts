import { command, definePlugin } from "@pie/kernel";
import { capabilities } from "./capabilities.ts";
import { checks } from "./checks.ts";
import { examine, Settings } from "./examine.ts";

export type { Finding } from "./examine.ts";

export default definePlugin({
  settings: Settings,
  commands: {
    doctor: command({
      description: "Check that pie and its plugins can work, and say how to mend what cannot.",
      run: (_input, pie) => examine(pie),
    }),
    capabilities: command({
      description: "Describe every command, flag, tool and setting of this pie.",
      run: (_input, pie) => capabilities(pie),
    }),
  },
  checks,
});
