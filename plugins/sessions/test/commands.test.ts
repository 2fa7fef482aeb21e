import { appendFileSync, copyFileSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { call, installed, scratch } from "@pie/testkit";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Matcher } from "../src/matches.ts";
import { elsewhere, fileOf, files, jsonl, lastSent, prompt, reply, sessions, TWO_TURNS } from "./stored.ts";

const ids = ({ data }) => data.map((row) => row.id);

describe("list", () => {
  test("gives this folder's in the envelope, and pages through all while some come and go", async () => {
    const others = ["a", "b", "c", "d"];
    await using pie = await installed({
      replies: ["Hello."],
      files: {
        ...Object.fromEntries(others.map((id) => [elsewhere(id), jsonl(prompt(id))])),
        "~/.pie/sessions/.DS_Store": "",
      },
    });
    for (const id of others) utimesSync(fileOf(pie, id), 1, 1);
    await pie.run(["--session-id", "mine", "Hi."]);
    expect(await sessions(pie, "list")).toEqual({
      v: 1,
      ok: true,
      kind: "sessions.list",
      data: [{ id: "mine", name: null, updatedAt: expect.stringMatching(/Z$/), count: 2 }],
      meta: { count: 1, total: 1 },
    });
    const first = await sessions(pie, "list", "--all", "--limit", "2", "--fields", "id, Prompt");
    expect([first.data, first.meta.total]).toEqual([
      [
        { id: "mine", prompt: "Hi." },
        { id: "d", prompt: "d" },
      ],
      5,
    ]);
    expect((await sessions(pie, "delete", "d", "mine")).data).toEqual({ deleted: ["d", "mine"] });
    const rest = await sessions(pie, "list", "--all", "--cursor", first.meta.nextCursor);
    expect([ids(rest), rest.meta.nextCursor]).toEqual([["c", "b", "a"], undefined]);
    for (const bad of ["--fields=size", "--cursor=x", "--limit=0"])
      expect((await pie.run(["sessions", "list", bad])).code).toBe(2);
  });

  test("is right after a crash, a copy and an edit, and a file that is too new hides no other", async () => {
    const big = jsonl(prompt("First."), reply("x".repeat(100_000)), { kind: "name", data: { name: "old" } });
    await using pie = await installed({ files: { [elsewhere("big")]: big } });
    const rows = async () => (await sessions(pie, "list", "--all", "--fields", "id,name,count,prompt")).data;
    const path = fileOf(pie, "big");
    utimesSync(path, 1, 1);
    expect(await rows()).toEqual([{ id: "big", name: "old", count: 2, prompt: "First." }]);
    writeFileSync(path, big.replace('"old"', '"new"'));
    utimesSync(path, 1, 1);
    expect(await rows()).toMatchObject([{ name: "new" }]);

    appendFileSync(
      path,
      `${JSON.stringify({ id: 4, parent: 3, time: 0, kind: "message", data: prompt("More.") })}\n{"id":5,"par`,
    );
    copyFileSync(path, pie.path("~/.pie/sessions/big copy.jsonl"));
    pie.write({ [elsewhere("later")]: big.replace('"version":1', '"version":2') });
    expect(Object.fromEntries((await rows()).map((row) => [row.id, row]))).toMatchObject({
      big: { name: "new", count: 3 },
      "big copy": { name: "new", count: 3, prompt: "First." },
      later: { problem: expect.stringContaining("format version 2") },
    });
    await sessions(pie, "delete", "big");
    expect(readdirSync(pie.path("~/.pie/cache/sessions-1/other"))).toEqual([]);
  });
});

test("read cuts long text unless told not to, and pages", async () => {
  const calling = reply({ type: "toolCall", id: "1", name: "read", args: { path: "a.txt" } });
  await using pie = await installed({ files: { [elsewhere("s")]: jsonl(prompt("😀".repeat(400)), calling) } });
  const first = await sessions(pie, "read", "s", "--limit", "1");
  expect(first.data).toEqual([
    { entryId: 1, role: "user", text: `${"😀".repeat(249)}…`, truncated: true, fullLength: 800 },
  ]);
  expect((await sessions(pie, "read", "s", "--cursor", first.meta.nextCursor)).data).toEqual([
    { entryId: 2, role: "assistant", text: "", calls: ["read a.txt"] },
  ]);
  expect((await sessions(pie, "read", "s", "--full")).data).toMatchObject([
    { text: "😀".repeat(400) },
    { message: calling },
  ]);
  expect(await sessions(pie, "read", "nothing")).toMatchObject({ ok: false, error: { code: "session_not_found" } });
});

test("a rename does not change what -c continues", async () => {
  await using pie = await installed({ replies: ["a", "b", "c"] });
  await pie.run(["--session-id", "older", "One."]);
  await pie.run(["Two."]);
  expect((await sessions(pie, "rename", "older", "The", "first")).data).toEqual({ id: "older", name: "The first" });
  expect((await sessions(pie, "rename", "older", "two\nlines")).error.code).toBe("usage");
  await pie.run(["-c", "Three."]);
  expect(lastSent(pie)).toEqual(["Two.", "b", "Three."]);
  expect((await sessions(pie, "info", "the first")).data).toMatchObject({
    id: "older",
    count: 2,
    model: "test/scripted",
  });
});

describe("search", () => {
  test("finds words in any message and branch, and not in the format's own keys", async () => {
    const calling = reply({ type: "toolCall", id: "1", name: "bash", args: { command: 'grep "Größe" C:\\src' } });
    await using pie = await installed({
      files: {
        [elsewhere("a")]: jsonl(prompt("A flaky test."), calling, { ...prompt("The test is flaky."), parent: 0 }),
        [elsewhere("b")]: jsonl(prompt("Flaky."), reply("A test.")),
      },
    });
    const search = (...words) => sessions(pie, "search", "--all", ...words);
    expect((await search("TEST", "flaky")).data).toEqual([
      { id: "a", name: null, entryId: 1, role: "user", snippet: "A flaky test." },
    ]);
    expect((await search('"GRÖßE" c:\\')).data).toMatchObject([{ id: "a", entryId: 2 }]);
    expect((await search("assistant")).data).toEqual([]);
    const first = await search("flaky", "--limit", "1");
    expect(
      [...ids(first), ...ids(await search("flaky", "--cursor", first.meta.nextCursor))].sort((a, b) =>
        a < b ? -1 : 1,
      ),
    ).toEqual(["a", "b"]);
    expect((await search("flaky", "--in", "a")).data.map((row) => row.entryId)).toEqual([1, 3]);
  });

  test("finds any piece of any text, however JSON spells it and wherever a block ends", () => {
    using place = scratch();
    const text = (maxLength) =>
      fc.string({
        unit: fc.oneof(
          fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
          fc.constantFrom(...'aZ "\\\n./(é'.split("")),
        ),
        minLength: 1,
        maxLength,
      });
    const ascii = (json) =>
      json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const holds = (word, after, padding, escaped) => {
      const stored = jsonl(prompt("-".repeat(padding)), reply(word + after));
      place.write({ "s.jsonl": escaped ? ascii(stored) : stored });
      expect([...new Matcher([word]).in(place.path("s.jsonl"))].at(-1)).toMatchObject({ entry: { id: 2 }, at: 0 });
    };
    fc.assert(fc.property(text(6), text(20), fc.integer({ min: 261_700, max: 262_200 }), fc.boolean(), holds), {
      seed: 5,
      numRuns: 150,
    });
  });
});

describe("the tree", () => {
  test("a rewind keeps the old branch, the name and the labels, and none of them reaches the model", async () => {
    await using pie = await installed({ replies: ["c", "d"], files: { [elsewhere("s")]: jsonl(...TWO_TURNS) } });
    await sessions(pie, "rename", "s", "Work");
    await sessions(pie, "label", "s", "tried");
    expect((await sessions(pie, "rewind", "s", "3")).data).toMatchObject({ to: 2, prompt: "Two." });
    await pie.run(["-r", "work", "Three."]);
    expect(lastSent(pie)).toEqual(["One.", "a", "Three."]);
    expect((await pie.run(["sessions", "tree", "work"])).stdout).toMatch(
      /^1 you: One\.\n2 pie: a\n├ 3 you: Two\.\n│ 4 pie: b \[tried\]\n\d+ you: Three\.\n\d+ reset: .*\n\d+ pie: c {2}← here\n$/,
    );
    await sessions(pie, "rewind", "work", "tried");
    await pie.run(["-r", "work", "Four."]);
    expect(lastSent(pie)).toEqual(["One.", "a", "Two.", "b", "Four."]);
    expect((await sessions(pie, "read", "s", "--all")).meta.total).toBe(8);
    expect((await sessions(pie, "rewind", "s", "99")).error.code).toBe("entry_not_found");
    expect((await sessions(pie, "rewind", "s")).error).toMatchObject({
      code: "usage",
      hint: expect.stringContaining("3 you: Two."),
    });
  });

  test("a rewind to a call keeps its result, and one to the first prompt keeps nothing", async () => {
    await using pie = await installed({ replies: [call("read", { path: "a" }), "a", "b", "c"], files: { a: "Text." } });
    await pie.run(["--session-id", "s", "One."]);
    const [first, calling] = (await sessions(pie, "read", "s")).data.map((row) => String(row.entryId));
    await sessions(pie, "rewind", "s", calling);
    await pie.run(["-c", "Two."]);
    expect(lastSent(pie)).toEqual(["One.", null, "Text.", "Two."]);
    await sessions(pie, "rewind", "s", first);
    await pie.run(["-c", "Three."]);
    expect(lastSent(pie)).toEqual(["Three."]);
  });

  test("a fork has one branch with its labels, and leaves its original alone", async () => {
    const stored = jsonl(
      ...TWO_TURNS,
      { kind: "label", data: { entry: 2, label: "early" } },
      { kind: "name", data: { name: "Mine" } },
    );
    await using pie = await installed({ replies: ["c"], files: { [elsewhere("s")]: stored } });
    const { id } = (await sessions(pie, "fork", "s", "3")).data;
    await pie.run(["-r", id, "Else."]);
    expect(lastSent(pie)).toEqual(["One.", "a", "Else."]);
    expect((await sessions(pie, "info", id)).data).toMatchObject({
      name: null,
      forkOf: "s",
      cwd: "/project",
      branches: 1,
    });
    expect((await sessions(pie, "tree", id)).data[1]).toMatchObject({ label: "early" });
    expect([readFileSync(fileOf(pie, "s"), "utf8"), files(pie).length]).toEqual([stored, 2]);
  });

  test("a summary is trimmed to fit and reaches the new branch; one that fails changes nothing", async () => {
    const long = Array.from({ length: 100 }, (_, i) => reply(`Step ${i}. ${"x".repeat(5000)}`));
    const stored = jsonl(...TWO_TURNS, ...long);
    await using pie = await installed({
      replies: [{ text: "Cut o", stop: "length" }, "It was a dead end.", "c"],
      files: { [elsewhere("s")]: stored },
    });
    pie.write({ "~/.pie/models.json": pie.server.modelsJson(undefined, { contextWindow: 16_000, maxTokens: 2000 }) });
    expect((await sessions(pie, "rewind", "s", "3", "--summary")).error.code).toBe("summary_failed");
    expect(readFileSync(fileOf(pie, "s"), "utf8")).toBe(stored);
    await sessions(pie, "rewind", "s", "3", "--summary");
    expect(lastSent(pie)[0]).toMatch(/^\[user\]\nTwo\.\n\n\[\d+ messages left out\].*Step 99/s);
    expect(lastSent(pie)[0].length).toBeLessThan(8100);
    await pie.run(["-r", "s", "Three."]);
    expect(lastSent(pie)).toEqual(["One.", "a", expect.stringContaining("It was a dead end."), "Three."]);
  });

  test("files stay until they are asked for, and then follow in both directions", async () => {
    await using pie = await installed({
      replies: [
        call("write", { path: "a.txt", content: "one" }),
        "a",
        call("bash", { command: "echo two > a.txt" }),
        "b",
      ],
    });
    await pie.run(["--session-id", "s", "One."]);
    await pie.run(["-c", "Two."]);
    const [, , second, end] = (await sessions(pie, "tree", "s")).data.map((row) => String(row.entryId));
    const left = await pie.run(["sessions", "rewind", "s", second]);
    expect([left.stdout, pie.read("a.txt")]).toEqual([
      expect.stringMatching(/1 file not restored:\n +revert a\.txt/),
      "two\n",
    ]);
    await pie.run(/To restore the files: pie (.*)/.exec(left.stderr)[1].split(" "));
    expect(pie.read("a.txt")).toBe("one");
    expect((await sessions(pie, "rewind", "s", end, "--files")).data.restored).toBe(true);
    expect(pie.read("a.txt")).toBe("two\n");
  });

  test("one that is 50,000 messages deep is drawn and exported", async () => {
    const deep = Array.from({ length: 50_000 }, (_, i) => ({
      id: i + 1,
      parent: i,
      time: 0,
      kind: "message",
      data: prompt("Go."),
    }));
    await using pie = await installed({
      files: { [elsewhere("s")]: deep.map((entry) => JSON.stringify(entry)).join("\n") },
    });
    expect((await sessions(pie, "tree", "s")).data).toHaveLength(50_000);
    expect((await sessions(pie, "export", "s", "s.html")).ok).toBe(true);
  });
});
