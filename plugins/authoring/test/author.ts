import { mkdirSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installed } from "@pie/testkit";

const rolldown = fileURLToPath(new URL("../../../node_modules/rolldown", import.meta.url));

export const source = (definition, before = "") =>
  `import { definePlugin, Type, tool } from "@pie/kernel";\n${before}\nexport default definePlugin(${definition});\n`;

export const greeter = (answer = '"Hi."', before = "") =>
  source(
    `{ tools: { greet: tool({ description: "Greet.", input: Type.Object({}), effects: [], run: () => "" }) },
       slash: { hi: { description: "Hi.", run: async () => ({ type: "text", text: ${answer} }) } } }`,
    before,
  );

/** A user whose working folder is a plugin's package, with rolldown installed. */
export async function author(files = {}, json = {}) {
  const pie = await installed({
    files: { "package.json": { name: "mine", version: "1.0.0", pie: {}, ...json }, ...files },
  });
  mkdirSync(pie.path("node_modules"), { recursive: true });
  symlinkSync(rolldown, pie.path("node_modules/rolldown"));
  const plugin = async (...args) => {
    const { code, stdout } = await pie.run(["plugin", ...args, "--json"]);
    return { code, ...JSON.parse(stdout) };
  };
  return Object.assign(pie, { plugin });
}
