import { type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** Runs npm. With "inherit" it can ask for a one-time password; otherwise its standard output is returned. */
export async function npm(
  args: string[],
  cwd: string,
  stdio: StdioOptions = ["ignore", "pipe", "inherit"],
): Promise<{ ok: boolean; stdout: string }> {
  // `npm run` names its own script, which needs no shell on Windows.
  const script = process.env.npm_execpath;
  const child = spawn(script ? process.execPath : "npm", script ? [script, ...args] : args, { cwd, stdio });
  const [stdout, [code]] = await Promise.all([child.stdout ? text(child.stdout) : "", once(child, "close")]);
  return { ok: code === 0, stdout };
}
