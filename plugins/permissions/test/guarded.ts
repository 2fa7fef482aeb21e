import { execFileSync } from "node:child_process";
import files from "@pie/files";
import { definePlugin, Type, tool } from "@pie/kernel";
import store from "@pie/store";
import { harness } from "@pie/testkit";
import permissions from "../src/index.ts";

/** Declares the effects that it is given and does nothing, so that no judged command ever runs. */
const probe = definePlugin({
  tools: {
    probe: tool({
      description: "Does nothing.",
      input: Type.Object({ effects: Type.Array(Type.Any()) }),
      effects: ["read", "write", "exec", "net"],
      effectsOf: ({ effects }) => effects,
      run: () => "ran",
    }),
    silent: tool({ description: "Declares nothing.", input: Type.Object({}), run: () => "ran" }),
  },
});

const activeSandbox = definePlugin({
  services: {
    sandbox: (pie) => ({ status: async () => ({ active: true, kind: "test" }), tempFolder: () => pie.env.TMPDIR }),
  },
});

export async function guarded({ sandboxed = false, rules = {}, plugins = {}, ...options } = {}) {
  const pie = await harness({
    plugins: { store, files, permissions, probe, ...(sandboxed && { activeSandbox }), ...plugins },
    settings: { permissions: rules },
    ...options,
  });
  const verdictOf = async (name, args) => {
    const before = pie.asked.length;
    const { isError, text } = await pie.call(name, args);
    if (isError && !/^Denied: (Nobody|You may not|The user did not)/.test(text)) throw new Error(text);
    return pie.asked.length > before ? "ask" : isError ? "deny" : "allow";
  };
  const effect = (kind) => (target) => verdictOf("probe", { effects: [{ kind, target }] });
  const escape = { kind: "write", target: "/" };
  return Object.assign(pie, {
    verdictOf,
    policy: await pie.kernel.service("policy"),
    exec: effect("exec"),
    net: effect("net"),
    outside: (target) => verdictOf("probe", { effects: [{ kind: "exec", target }, escape] }),
    reading: (path) => effect("read")(pie.path(path)),
    writing: (path) => effect("write")(pie.path(path)),
    git: (folder, ...args) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.test", ...args], {
        cwd: pie.path(folder),
        env: pie.env,
        stdio: "pipe",
      }),
  });
}

/** The inputs that do not get the verdict, with what they got. */
export async function exceptions(judge, verdict, inputs) {
  const found = {};
  for (const input of inputs) {
    const got = await judge(input);
    if (got !== verdict) found[input] = got;
  }
  return found;
}
