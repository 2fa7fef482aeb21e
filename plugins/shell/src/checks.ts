import { type Pie, PieError, type Plugin } from "@pie/kernel";
import { inShell } from "./shells.ts";

const WORD = "pie-doctor";

export const checks: Plugin["checks"] = { program: { description: "The shell runs a command.", run: checkShell } };

async function checkShell(pie: Pie): Promise<string> {
  const spec = inShell(pie, `echo ${WORD}`);
  const failure = (cause: string): PieError =>
    new PieError("broken_shell", `${spec.program} did not run "echo ${WORD}": ${cause}`, {
      hint: "Mend it, or set shell.program in settings.json.",
    });
  const child = await (await pie.service("exec")).spawn({ ...spec, mergeOutput: true }).catch((error: unknown) => {
    // The supervisor needs other plugins, whose failures are not the shell's.
    throw error instanceof PieError && error.code === "not_started" ? failure(error.message) : error;
  });
  child.stderr?.resume();
  const output = Buffer.concat(await child.stdout.toArray()).toString();
  const { code, signal } = await child.exited;
  if (code === 0 && output.split(/\r?\n/).includes(WORD)) return spec.program;
  throw failure(`it ended with ${signal ?? `code ${code}`}, and printed ${JSON.stringify(output.trim().slice(-200))}.`);
}
