import { join } from "node:path";
import { messageOf, type Pie, PieError, type ToolContext, type ToolResult } from "@pie/kernel";
import { type CommandOptions, runCommand } from "./bash.ts";
import { childEnvironment } from "./exec/environment.ts";
import { Supervisor } from "./exec/supervisor.ts";
import type { Exec } from "./exec/types.ts";
import { privateFolder, tempFolder } from "./private-folder.ts";

/** The parts of this plugin that a sandbox builds on. */
export interface Shell {
  /** What the bash tool does once it has passed the gate. */
  run: (options: CommandOptions, context: ToolContext) => Promise<ToolResult>;
  /** What `exec` gives every child. */
  environment: () => Promise<NodeJS.ProcessEnv>;
  /** The real path of the folder that holds long output. pie writes there, so commands may only read it. */
  privateFolder: () => string;
  /** A CommonJS file that exports `Supervisor`, and needs only Node and the files beside it. */
  supervisorModule: string;
}

export function createExec(pie: Pie): Exec {
  const supervisor = new Supervisor({ temp: tempFolder(pie), watchdog: true });
  pie.onUnload(() => supervisor.close());
  return {
    async spawn(spec) {
      const env = { ...(await childEnvironment(pie)), ...spec.env };
      return supervisor.spawn({ ...spec, cwd: spec.cwd ?? pie.cwd, env }).catch((error: unknown) => {
        throw new PieError("not_started", messageOf(error));
      });
    },
  };
}

export const createShell = (pie: Pie): Shell => ({
  // The caller's context would give the caller's settings.
  run: (options, context) => runCommand(options, { ...context, settings: pie.settings, onUnload: pie.onUnload }),
  environment: () => childEnvironment(pie),
  privateFolder: () => privateFolder(pie),
  supervisorModule: join(__dirname, "../dist/supervisor.cjs"),
});
