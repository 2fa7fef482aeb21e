import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { definePlugin, Type, tool } from "@pie/kernel";
import files from "@pie/files";
import store from "@pie/store";
import { call, harness } from "@pie/testkit";
import checkpoints from "../src/index.ts";

export const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join("");
export const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });
export const bash = (command) => call("bash", { command });
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const sh = ({ cwd, env }, script) =>
  execFileSync("bash", ["-ec", `git() { command git -c user.name=t -c user.email=t@t "$@"; }\n${script}`], {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });

/** Every name, mode and byte below a folder. */
export function treeOf(folder, extra = () => "") {
  const found = {};
  const visit = (path) => {
    for (const name of readdirSync(path, "buffer")) {
      const child = Buffer.concat([path, Buffer.from("/"), name]);
      const stats = lstatSync(child);
      const bytes = stats.isFile() ? readFileSync(child) : stats.isSymbolicLink() ? readlinkSync(child, "buffer") : "";
      found[child.toString("latin1").slice(folder.length + 1)] =
        `${stats.mode.toString(8)} ${bytes.toString("latin1")}${extra(stats)}`;
      if (stats.isDirectory()) visit(child);
    }
  };
  visit(Buffer.from(folder));
  return found;
}

/** The plugin in a kernel, with the file tools and a `bash` that runs a script, or calls a function. */
export async function withCheckpoints(given = {}, limits = {}, options = {}) {
  const jobs = [];
  const run = async ({ command }, context) => {
    if (command) sh(context, command);
    else await jobs.shift()();
    return "Done.";
  };
  const shell = definePlugin({
    tools: {
      bash: tool({ description: "Run.", input: Type.Object({ command: Type.String() }), effects: ["exec"], run }),
    },
  });
  const pie = await harness({
    plugins: { checkpoints, files, store, shell },
    files: given,
    settings: { checkpoints: limits },
    ...options,
  });
  return {
    ...pie,
    /** One run. A step is a reply, a script or a function. */
    run(...steps) {
      jobs.push(...steps.filter((step) => typeof step === "function"));
      pie.replies.push(
        ...steps.map((step) => (step.calls ? step : bash(typeof step === "string" ? step : ""))),
        "Done.",
      );
      return pie.prompt("Go on.");
    },
    slash: async (line) => (await pie.conversation.slash(line)).text,
    tree: () => treeOf(pie.cwd),
    notices: () => pie.shown.flatMap((view) => (view.type === "notice" ? view.text : [])),
  };
}
