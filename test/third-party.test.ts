import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { verdaccio } from "./registry.ts";
import { shellOf } from "./user.ts";

test("a scaffolded plugin with a dependency is published, installed, called, updated and removed", {
  timeout: 300_000,
}, async () => {
  await using registry = await verdaccio();
  await using pie = await installed();
  const sh = shellOf(pie, registry);
  const publishWord = (version, word) => {
    pie.write({ "word/package.json": { name: "word", version }, "word/index.js": `exports.word = "${word}";` });
    return sh("npm publish", "word");
  };
  const greeting = async () => {
    pie.server.replies.push(call("use_tool", { name: "greet", args: { name: "Ada" } }), "Done.");
    await pie.run(["Greet Ada."]);
    return pie.server.requests.at(-1).body.messages.at(-1).content;
  };

  await publishWord("1.0.0", "Hello");
  await pie.run(["plugin", "new", "pie-greeter"]);
  await sh("npm install", "pie-greeter");
  await sh("npm add word --prefer-offline", "pie-greeter");
  const source = pie.read("pie-greeter/src/index.ts").replace("`Hello, ${name}!`", "`${word}, ${name}!`");
  pie.write({ "pie-greeter/src/index.ts": `import { word } from "word";\n${source}` });
  await sh("npm publish", "pie-greeter");

  expect((await pie.run(["search", "greeter"])).stdout).toContain("pie-greeter");
  expect((await pie.run(["install", "npm:pie-greeter"])).stdout).toMatch(
    /^Installed pie-greeter 0\.1\.0\n {2}tools: greet\n/,
  );
  expect(await greeting()).toBe("Hello, Ada!");

  await publishWord("2.0.0", "Howdy");
  await sh("npm add word@2 --prefer-online && npm version minor && npm publish", "pie-greeter");
  expect((await pie.run(["update"])).stdout).toBe("pie-greeter 0.1.0 → 0.2.0\n");
  expect(await greeting()).toBe("Howdy, Ada!");

  await pie.run(["remove", "pie-greeter"]);
  expect(await greeting()).toContain("no tool named");
});
