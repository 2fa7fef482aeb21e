import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { elsewhere, files, hang, jsonl, lastSent, sessions, TWO_TURNS, textIn } from "./stored.ts";

function client(pie, ...args) {
  const { child, output } = pie.start(["--mode", "rpc", ...args]);
  const received = () =>
    output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const next = async (matches, from = 0) => {
    await expect.poll(() => received().slice(from).find(matches)).toBeDefined();
    return received().slice(from).find(matches);
  };
  let count = 0;
  const send = (type, fields) => {
    const id = String(++count);
    child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    return next((line) => line.id === id);
  };
  const until = (type, start) => {
    const from = received().length;
    start();
    return next((line) => line.type === type, from);
  };
  const slash = (command) => send("command", { command: `/sessions/${command}` });
  return { child, send, slash, until, prompt: (message) => until("agent_end", () => void send("prompt", { message })) };
}

test("RPC follows new, resume and fork, and each message goes to its own file", async () => {
  await using pie = await installed({ replies: ["a", "b", "c", "d"] });
  const rpc = client(pie, "--session-id", "first");
  await rpc.prompt("One.");
  await rpc.slash("rename Ada's work");
  // A client need not wait for the switch before it sends the next prompt.
  const second = await rpc.until("session", () => void [rpc.slash("new"), rpc.send("prompt", { message: "Two." })]);
  await expect.poll(() => files(pie).length === 2 && textIn(pie, second.id)).toContain('"text":"b"');
  expect(lastSent(pie)).toEqual(["Two."]);
  expect((await rpc.slash(`delete ${second.id}`)).error.code).toBe("session_locked");
  expect((await sessions(pie, "label", "first", "free")).ok).toBe(true);

  await rpc.slash("resume ada's work");
  await rpc.prompt("Three.");
  const fork = await rpc.until("session", () => void rpc.slash("fork free"));
  await rpc.prompt("Four.");
  expect(lastSent(pie)).toEqual(["One.", "a", "Four."]);
  expect((await rpc.send("get_state")).data.sessionId).toBe(fork.id);
  expect(textIn(pie, "first").match(/One|Two|Three|Four/g)).toEqual(["One", "Three"]);
  expect(JSON.parse((await rpc.slash("list --limit 1 --fields id --json")).data.view.text).data).toEqual([
    { id: fork.id },
  ]);
  expect((await rpc.slash('search "three."')).data.view.rows).toMatchObject([
    ["first", "Ada's work", expect.anything(), "Three."],
  ]);
  for (const bad of ["list --nope", "list --limit x", "label", "fork 1 2"])
    expect((await rpc.slash(bad)).error.code).toBe("usage");
});

test("during a run nothing switches or rewinds, and a signal stops the conversation that was switched to", async () => {
  await using pie = await installed({ replies: [hang], files: { [elsewhere("s")]: jsonl(...TWO_TURNS) } });
  const rpc = client(pie);
  await rpc.slash("resume s");
  await rpc.until("message_end", () => void rpc.send("prompt", { message: "Three." }));
  for (const command of ["new", "resume", "fork", "rewind 3"])
    expect((await rpc.slash(command)).error.code).toBe("busy");
  expect((await rpc.slash("rename Running")).success).toBe(true);
  expect((await rpc.until("agent_end", () => rpc.child.kill("SIGTERM"))).status).toBe("aborted");
  expect(files(pie)).toHaveLength(1);
});

test("a rewind asks where to and whether to restore the files, and can be called off", async () => {
  await using pie = await installed({
    replies: ["a", call("bash", { command: "rm a.txt" }), "b", "c"],
    files: { "a.txt": "one" },
  });
  const rpc = client(pie);
  await rpc.prompt("One.");
  await rpc.prompt("Two.");
  for (const value of [undefined, "restore"]) {
    let rewound;
    const { questionId, question } = await rpc.until("question", () => (rewound = rpc.slash("rewind")));
    const two = question.options.find(({ label }) => label === "you: Two.");
    const offer = await rpc.until("question", () => void rpc.send("answer", { questionId, value: two.value }));
    expect(offer.question.detail.items).toEqual([expect.stringContaining("a.txt")]);
    await rpc.send("answer", { questionId: offer.questionId, value });
    expect((await rewound).success).toBe(value !== undefined);
  }
  expect(pie.read("a.txt")).toBe("one");
  await rpc.prompt("Three.");
  expect(lastSent(pie).slice(0, 3)).toEqual(["One.", "a", "Three."]);
});

test("an entry that a plugin logs after a switch goes to the conversation that it was meant for", async () => {
  const late = `export default { slash: { late: { description: "Log late.", async run(_, { conversation }) {
    await conversation.slash("/sessions/new");
    conversation.log.append("straggler", {});
  } } } };`;
  await using pie = await installed({ files: { [elsewhere("s")]: jsonl(...TWO_TURNS), "late.ts": late } });
  const { stdout } = await pie.run(["-e", "late.ts", "-r", "s", "--mode", "json", "/late"]);
  expect(stdout).toMatch(/^{"type":"session","id":"s"}\n{"type":"session","id":"\d+-/);
  expect([textIn(pie, "s"), files(pie).length]).toEqual([expect.stringContaining('"kind":"straggler"'), 1]);
});
