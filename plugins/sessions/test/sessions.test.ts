import { execFile } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { APIS, call, installed } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { files, hang, lastSent, sessions } from "./stored.ts";

describe("continuing", () => {
  test.each(APIS)("-c sends the same past again on %s", async (api) => {
    const replies = [{ thinking: "Hmm.", ...call("bash", { command: "echo 'a\u2028b'" }) }, "One.", "Two."];
    await using pie = await installed({ api, replies });
    await pie.run(["First."]);
    expect(await pie.run(["-c", "Second."])).toEqual({ code: 0, stdout: "Two.\n", stderr: "" });
    const [, before, after] = pie.server.requests.map(({ body }) =>
      JSON.parse(JSON.stringify(body).replaceAll(',"cache_control":{"type":"ephemeral"}', "")),
    );
    expect({ ...after, messages: after.messages.slice(0, before.messages.length) }).toEqual(before);
    expect(files(pie)).toHaveLength(1);
  });

  test("-c takes this folder's latest, however old", async () => {
    await using pie = await installed({ replies: ["a", "b", "c", "d"], files: { "a-b/x": "", "a/b/x": "" } });
    await pie.run(["Older."], { cwd: "a-b" });
    utimesSync(files(pie)[0], 1, 1);
    await pie.run(["Newer."], { cwd: "a-b" });
    for (const path of files(pie)) if (readFileSync(path, "utf8").includes("Newer.")) utimesSync(path, 2, 2);
    await pie.run(["Elsewhere."], { cwd: "a/b" });
    await pie.run(["-c", "More."], { cwd: "a-b" });
    expect(lastSent(pie)).toEqual(["Newer.", "b", "More."]);
    expect(files(pie)).toHaveLength(3);
  });

  test("-c with nothing to continue says so, and starts", async () => {
    await using pie = await installed({ replies: ["a"] });
    expect(await pie.run(["-c", "Go."])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("no earlier conversation"),
    });
  });

  test("--session-id starts a conversation, and finds it from any folder", async () => {
    await using pie = await installed({ replies: ["a", "b"], files: { "sub/x": "" } });
    await pie.run(["--session-id", "my-work", "One."]);
    await pie.run(["--session-id", "my-work", "Two."], { cwd: "sub" });
    expect(lastSent(pie)).toEqual([
      "One.",
      "a",
      "Two.",
      expect.stringContaining(`Working directory: ${pie.path("sub")}`),
    ]);
    expect((await pie.run(["--session-id", "../escape", "Go."])).code).toBe(2);
  });

  test("the prompt is on disk before the request is sent", async () => {
    await using pie = await installed({ replies: [hang, "Done."] });
    const first = pie.start(["Remember me."]);
    first.child.stdin.end();
    await expect.poll(() => pie.server.requests.length).toBe(1);
    first.child.kill("SIGKILL");
    await first.finished;
    expect((await pie.run(["-c", "Again."])).stderr).toBe("");
    expect(lastSent(pie)).toEqual(["Remember me.", "Again."]);
  });

  test("a second writer gets a fork with -c, and a refusal with --session-id", async () => {
    await using pie = await installed({ replies: [hang, "Forked."] });
    pie.start(["--session-id", "busy", "One."]).child.stdin.end();
    await expect.poll(() => pie.server.requests.length).toBe(1);
    const [original] = files(pie);
    const before = readFileSync(original, "utf8");
    expect(await pie.run(["--session-id", "busy", "Two."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Another pie"),
    });
    expect(await pie.run(["-c", "Two."])).toMatchObject({ code: 0, stderr: expect.stringContaining("this is a fork") });
    expect(lastSent(pie)).toEqual(["One.", "Two."]);
    expect(readFileSync(original, "utf8")).toBe(before);
    expect(
      readFileSync(
        files(pie).find((path) => path !== original),
        "utf8",
      ),
    ).toMatch(/One\..*Two\..*Forked\./s);
  });
});

describe("damage", () => {
  const damaged = async (change) => {
    const pie = await installed({ replies: ["a", "b", "c", "d"] });
    await pie.run(["One."]);
    await pie.run(["-c", "Two."]);
    writeFileSync(files(pie)[0], change(readFileSync(files(pie)[0], "utf8")));
    return pie;
  };

  test("a torn last line costs only that entry, now and at the next resume", async () => {
    await using pie = await damaged((text) => text.slice(0, -20));
    expect((await pie.run(["-c", "Three."])).stderr).toMatch(/damaged in .*: line 7\./);
    await pie.run(["-c", "Four."]);
    expect(lastSent(pie)).toEqual(["One.", "a", "Two.", "Three.", "c", "Four."]);
  });

  test.each([0, 1, 2, 3, 4])("garbage in line %i costs only that entry", async (index) => {
    await using pie = await damaged((text) => text.split("\n").with(index, "\0\0{oops").join("\n"));
    expect((await pie.run(["-c", "Three."])).stderr).toContain(`line ${index + 1}.`);
    const lost = { 2: "One.", 4: "a" }[index];
    expect(lastSent(pie).filter((text) => !text.includes("earlier"))).toEqual(
      ["One.", "a", "Two.", "b", "Three."].filter((text) => text !== lost),
    );
  });

  test.each([
    [
      "a message that is no message",
      (text) => text.replace('"content":[{"type":"text","text":"a"}]', '"content":[null]'),
    ],
    ["an offer that is no offer", (text) => text.replace('"tools":[', '"tool":[')],
  ])("%s is skipped like any damage", async (_name, change) => {
    await using pie = await damaged(change);
    expect(await pie.run(["-c", "Three."])).toMatchObject({ code: 0, stderr: expect.stringContaining("damaged") });
  });

  test("a wrong digit in an id costs only that entry, and a lost model entry not even the model", async () => {
    await using pie = await damaged((text) => text.replace('"id":4,', '"id":94,').replace('"kind":"model"', "?"));
    const file = pie.server.modelsJson(undefined, { id: "other" });
    file.profiles.test.models.push({ ...file.profiles.test.models[0], id: "scripted" });
    pie.write({ "~/.pie/models.json": file });
    expect((await pie.run(["-c", "Three."])).stderr).toContain("line 2, 5.");
    expect([pie.server.requests.at(-1).body.model, ...lastSent(pie)]).toEqual([
      "scripted",
      "One.",
      "Two.",
      "b",
      "Three.",
    ]);
  });

  test("a BOM and CRLF are no damage", async () => {
    await using pie = await damaged((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    expect((await pie.run(["-c", "Three."])).stderr).toBe("");
    expect(lastSent(pie)).toHaveLength(5);
  });

  test("a newer format is refused and left alone", async () => {
    await using pie = await damaged((text) => text.replace('"version":1', '"version":99'));
    const before = readFileSync(files(pie)[0], "utf8");
    expect(await pie.run(["-c", "Three."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("format version 99"),
    });
    expect(readFileSync(files(pie)[0], "utf8")).toBe(before);
  });

  test("a write that fails is reported at once and at the end, and the answer is still given", async () => {
    await using pie = await installed({ replies: ["x".repeat(50_000)] });
    const limited = promisify(execFile)("sh", ["-c", 'ulimit -f 40; exec "$@" Go. </dev/null', "sh", ...pie.command], {
      cwd: pie.cwd,
      env: pie.env,
    });
    const failed = await limited.catch((error) => error);
    expect([failed.code, failed.stdout.length]).toEqual([1, 50_001]);
    expect(failed.stderr.match(/The conversation is not saved.*EFBIG/g)).toHaveLength(2);
  });
});

test("150,000 entries open", async () => {
  await using pie = await installed({ replies: ["a", "b"] });
  pie.write({ "~/.pie/models.json": pie.server.modelsJson(undefined, { contextWindow: 20_000_000 }) });
  await pie.run(["One."]);
  const entry = (_, i) => {
    const data = { role: "user", content: [{ type: "text", text: `${i}` }] };
    return `${JSON.stringify({ id: i + 5, parent: i + 4, time: 0, kind: "message", data })}\n`;
  };
  appendFileSync(files(pie)[0], Array.from({ length: 150_000 }, entry).join(""));
  expect((await pie.run(["-c", "Two."])).stdout).toBe("b\n");
  expect(lastSent(pie)).toHaveLength(150_003);
});

const SAMPLES = {
  "1.jsonl": ["Change one to two.", null, "one\n", null, "Edited a.txt at line 1.", "Changed it.", "Sure?"],
  "1-tree.jsonl": expect.arrayContaining([
    expect.stringContaining("<branch-summary>"),
    "Keep money in whole cents instead.",
  ]),
};

test.each(readdirSync(new URL("formats", import.meta.url)))("the stored sample %s opens whole", async (name) => {
  const sample = readFileSync(new URL(`formats/${name}`, import.meta.url));
  await using pie = await installed({ files: { "~/.pie/sessions/old/sample.jsonl": sample }, replies: ["Yes."] });
  expect(await pie.run(["--session-id", "sample", "Sure?"])).toEqual({ code: 0, stdout: "Yes.\n", stderr: "" });
  expect(lastSent(pie).slice(0, lastSent(pie).indexOf("Sure?") + 1)).toEqual(SAMPLES[name]);
});

test("the stored tree keeps its name, labels and branch", async () => {
  const sample = readFileSync(new URL("formats/1-tree.jsonl", import.meta.url));
  await using pie = await installed({ files: { "~/.pie/sessions/old/sample.jsonl": sample } });
  expect((await sessions(pie, "tree", "Cart total")).data.filter(({ label }) => label)).toMatchObject([
    { entryId: 16, label: "toFixed", depth: 1 },
    { entryId: 26, label: "cents", present: true },
  ]);
});
