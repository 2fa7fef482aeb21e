import { KERNEL_VERSION } from "@pie/kernel/node";
import type { Dependencies } from "./package.ts";

const SOURCE = `import { definePlugin, Type, tool } from "@pie/kernel";

export default definePlugin({
  tools: {
    greet: tool({
      description: "Greet someone by name.",
      input: Type.Object({ name: Type.String() }),
      effects: [],
      run: ({ name }) => \`Hello, \${name}!\`,
    }),
  },
  slash: {
    hello: {
      description: "Say hello.",
      run: (text) => ({ type: "text", text: \`Hello, \${text || "world"}!\` }),
    },
  },
});
`;

const TEST = `import { call, harness } from "@pie/testkit";
import { expect, test } from "vitest";
import plugin from "../src/index.ts";

test("the model can greet someone", async () => {
  await using pie = await harness({ plugins: { plugin }, replies: [call("greet", { name: "Ada" }), "Done."] });
  await pie.prompt("Greet Ada.");
  expect(pie.conversation.messages.at(-2)?.content).toEqual([{ type: "text", text: "Hello, Ada!" }]);
});

test("/hello answers the user", async () => {
  await using pie = await harness({ plugins: { plugin } });
  expect(await pie.conversation.slash("/hello Ada")).toEqual({ type: "text", text: "Hello, Ada!" });
});
`;

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    lib: ["es2024", "esnext.disposable"],
    module: "preserve",
    types: ["node"],
    strict: true,
    verbatimModuleSyntax: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ["src", "test"],
};

const readme = (name: string): string => `# ${name}

A plugin for pie. It adds the tool \`greet\` and the slash command \`/hello\`.

\`\`\`sh
pie install npm:${name}
\`\`\`

## Development

\`\`\`sh
pie -e . "greet Ada"   # runs the source, with no install or build
npm install
npm test
pie plugin build       # writes dist/, and the "pie" field of package.json
pie plugin check
npm publish            # builds and checks first
\`\`\`

Commit \`vendor/\`. It holds pie's own packages, because the \`@pie\` scope on the public registry is not pie's.
`;

/** `versions` has those of the tools that pie itself is built and tested with. */
const packageJson = (name: string, versions: Dependencies): object => ({
  name,
  version: "0.1.0",
  description: "A plugin for pie.",
  keywords: ["pie-plugin"],
  type: "module",
  types: "./src/index.ts",
  files: ["dist", "src"],
  scripts: {
    test: "tsc && vitest run",
    build: "pie plugin build",
    prepack: "pie plugin build && pie plugin check",
  },
  peerDependencies: { "@pie/kernel": `^${KERNEL_VERSION}` },
  peerDependenciesMeta: { "@pie/kernel": { optional: true } },
  devDependencies: {
    "@pie/kernel": "file:vendor/kernel.tgz",
    "@pie/testkit": "file:vendor/testkit.tgz",
    ...Object.fromEntries(["@types/node", "rolldown", "typescript", "vitest"].map((tool) => [tool, versions[tool]])),
  },
  pie: {},
});

/** The files of a new plugin, by path. */
export const template = (name: string, versions: Dependencies): Record<string, string> => ({
  "package.json": `${JSON.stringify(packageJson(name, versions), null, 2)}\n`,
  "src/index.ts": SOURCE,
  "test/index.test.ts": TEST,
  "tsconfig.json": `${JSON.stringify(TSCONFIG, null, 2)}\n`,
  "README.md": readme(name),
  ".gitignore": "node_modules/\ndist/\n.dist-*/\n/*.tgz\n",
});
