import { type Call, type Context, definePlugin, isObject, type Pie, Type, tool } from "@pie/kernel";
import type {} from "@pie/permissions";
import type {} from "@pie/shell";
import type { Confiner } from "./confiner.ts";

const confinerOf = async (pie: Pie): Promise<Confiner> => (await import("./confiner.ts")).confinerOf(pie);

export default definePlugin({
  // Without a policy nothing would ask about run_outside, so then none of this loads and no command runs.
  needs: { policy: "@pie/permissions" },
  services: { sandbox: confinerOf },
  wraps: {
    async exec(inner, pie) {
      const confiner = await confinerOf(pie);
      return { ...inner, spawn: (spec) => confiner.spawn(spec, inner) };
    },
  },
  tools: {
    run_outside: tool({
      description: "Ask the user to run a command outside the sandbox.",
      guide: "Only for what the sandbox stops, such as git push, a private registry or a change to git's config.",
      input: Type.Object({ command: Type.String() }),
      effects: ["exec", "write"],
      // To a gate, a command that may write anywhere is one that runs outside.
      effectsOf: ({ command }) => [
        { kind: "exec", target: command },
        { kind: "write", target: "/" },
      ],
      async run({ command }, context) {
        const result = await (await context.service("shell")).run({ command, unconfined: true }, context);
        const note = await ((await context.service("sandbox")) as Confiner).tempNote(command, context.conversation);
        return note && typeof result.content === "string"
          ? { ...result, content: `${result.content}\n[${note}]` }
          : result;
      },
    }),
  },
  hooks: { call: beforeGate },
  checks: {
    sandbox: {
      description: "Commands can be confined",
      async run(pie) {
        const status = await (await pie.service("sandbox")).status();
        return status.active ? status.kind : { warning: `No sandbox: ${status.reason}.`, hint: status.remedy };
      },
    },
  },
});

async function beforeGate(call: Call, context: Context): Promise<Call | undefined> {
  const effects = context.plugins.offered("tools").get(call.name)?.declared.effects ?? [];
  const confiner = (): Promise<Confiner> => context.service("sandbox") as Promise<Confiner>;
  if (effects.includes("exec")) {
    // The command itself will meet whatever goes wrong here.
    await (await confiner()).prepare(context.conversation).catch(context.log);
    return undefined;
  }
  // File tools run outside, where /tmp is another folder than the one that commands see.
  const args = isObject(call.args) ? call.args : {};
  const { path } = args;
  if (typeof path !== "string" || !path.startsWith("/tmp/") || path.startsWith(`${context.root}/`)) return undefined;
  if (!effects.includes("read") && !effects.includes("write")) return undefined;
  return { ...call, args: { ...args, path: await (await confiner()).pathOutside(path, context.conversation) } };
}
