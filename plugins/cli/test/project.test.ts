import { mkdirSync } from "node:fs";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";

const files = {
  ".git/HEAD": "",
  ".pie/settings.json": { permissions: { deny: ["read(secret.txt)"], network: "closed" } },
};
const CLOSED = { network: "closed", rules: [{ rule: "read(secret.txt)" }] };
const policy = async (pie, ...flags) =>
  JSON.parse((await pie.run(["permissions", "--json", ...flags], { cwd: "sub/deep" })).stdout).data;

test("an empty .pie does not hide the project around it, even if it is trusted", async () => {
  await using pie = await installed({ files });
  mkdirSync(pie.path("sub/deep/.pie"), { recursive: true });
  expect(await policy(pie, "--trust")).toMatchObject(CLOSED);
  await pie.run(["trust"]);
  expect(await policy(pie)).toMatchObject(CLOSED);
});

test("a nearer .pie that holds only prompts still offers them", async () => {
  await using pie = await installed({
    files: { ...files, "sub/.pie/prompts/greet.md": "Say hello." },
    replies: ["Hi."],
  });
  await pie.run(["trust"]);
  await pie.run(["-p", "/greet"], { cwd: "sub" });
  expect(JSON.stringify(pie.server.requests[0].body.messages)).toContain("Say hello.");
});

test("a nearer .pie takes over only once it is trusted", async () => {
  const nearer = { permissions: { network: "open" } };
  await using pie = await installed({
    files: { ...files, "sub/.pie/settings.json": nearer, "sub/deep/.pie/settings.json": nearer },
  });
  await pie.run(["trust"]);
  expect(await policy(pie)).toMatchObject(CLOSED);
  await pie.run(["trust", "--revoke", "sub/deep"]);
  expect(await policy(pie)).toMatchObject(CLOSED);
  await pie.run(["trust", "sub"]);
  expect(await policy(pie)).toMatchObject({ network: "open" });
});
