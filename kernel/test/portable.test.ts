import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import { build } from "rolldown";
import { expect, test } from "vitest";

const src = fileURLToPath(new URL("../src/", import.meta.url));

test("the kernel has at most 2,000 lines", () => {
  const files = readdirSync(src, { recursive: true }).filter((name) => name.endsWith(".ts"));
  expect(
    files
      .map((name) => readFileSync(src + name, "utf8"))
      .join("")
      .split("\n").length - 1,
  ).toBeLessThanOrEqual(2000);
});

test("outside src/node it runs with no Node, given only timers, AbortController and URL", async () => {
  const { output } = await build({
    input: `${src}index.ts`,
    platform: "browser",
    write: false,
    output: { format: "iife", name: "pie" },
  });
  const program = `${output[0].code};
    const kernel = pie.createKernel();
    const echo = async (request, reply) => (reply.append(reply.open({ type: "text", text: "" }), request.system), { stop: "end" });
    const hooks = { request: (offer) => ({ ...offer, sections: { a: "Hello." } }) };
    kernel.plugins.set([pie.inline("echo", { providers: { echo }, hooks })])
      .then(() => kernel.open({ model: { api: "echo", input: [] } }).prompt("Go."))
      .then((result) => pie.textOf(result.reply))`;
  expect(await runInNewContext(program, { setTimeout, clearTimeout, AbortController, URL })).toBe("Hello.");
});
