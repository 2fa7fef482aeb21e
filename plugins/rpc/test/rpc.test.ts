import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

const ASKING = `import { definePlugin, Type } from "@pie/kernel";
export default definePlugin({
  hooks: {
    async gate(_call, { ask }) {
      const answer = await ask({ type: "choice", title: "Run it?", options: [{ value: "yes", label: "Yes" }] });
      if (answer.status !== "answered") return { deny: answer.status };
    },
  },
  slash: {
    age: {
      description: "Ask.",
      async run(_text, { ask }) {
        const { value } = await ask({ type: "form", title: "Age?", fields: Type.Object({ years: Type.Integer() }) });
        return { type: "text", text: JSON.stringify(value) };
      },
    },
  },
});`;

function client(pie, ...args) {
  const { child, output, finished } = pie.start(["--mode", "rpc", ...args]);
  const received = () =>
    output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const next = async (matches) => {
    await expect.poll(() => received().find(matches)).toBeDefined();
    return received().find(matches);
  };
  let count = 0;
  return {
    child,
    finished,
    received,
    event: (type) => next((line) => line.type === type),
    send(type, fields) {
      const id = String(++count);
      child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
      return next((line) => line.id === id);
    },
  };
}

const lastSent = (pie) =>
  pie.server.requests
    .at(-1)
    .body.messages.slice(1)
    .map((message) => message.content);
const waitFor = (file) => call("bash", { command: `until [ -e ${file} ]; do sleep 0.02; done; echo seen` });

test("a piped prompt is finished before pie ends with its input", async () => {
  await using pie = await installed({ replies: ["Hello\u2028there."] });
  const { code, stdout } = await pie.run(["--mode", "rpc"], {
    input: '\uFEFF{"id":"1","type":"prompt","message":"a\u2028b"}\r\n\r\n',
  });
  const lines = stdout
    .trimEnd()
    .split(/[\n\u2028]/)
    .map((line) => JSON.parse(line));
  expect([code, lines[0]]).toEqual([0, { id: "1", type: "response", command: "prompt", success: true }]);
  expect(lines.at(-1)).toMatchObject({
    type: "agent_end",
    status: "done",
    reply: { content: [{ text: "Hello\u2028there." }] },
  });
  expect(lastSent(pie)).toEqual(["a\u2028b"]);
});

test("steer and follow_up join a run, which get_state and get_messages show", async () => {
  await using pie = await installed({ replies: [waitFor("go"), "Steered.", "Followed."] });
  const rpc = client(pie);
  await rpc.send("prompt", { message: "Start." });
  await rpc.event("tool_execution_start");
  expect((await rpc.send("prompt", { message: "Again." })).error.code).toBe("busy");
  await rpc.send("follow_up", { message: "Later." });
  await rpc.send("steer", { message: "Now." });
  expect((await rpc.send("get_state")).data).toMatchObject({
    running: true,
    model: { id: "scripted" },
    queues: { steer: [{}], followUp: [{}] },
  });
  pie.write({ go: "" });
  await rpc.event("agent_end");
  const { messages } = (await rpc.send("get_messages")).data;
  expect(messages.map(({ content }) => content[0].text?.trim())).toEqual([
    "Start.",
    undefined,
    "seen",
    "Now.",
    "Steered.",
    "Later.",
    "Followed.",
  ]);
});

test("abort stops the run and hands back the queue; a steer with no run starts one", async () => {
  await using pie = await installed({ replies: [waitFor("never"), "Done."] });
  const rpc = client(pie);
  await rpc.send("prompt", { message: "Start." });
  await rpc.event("tool_execution_start");
  await rpc.send("follow_up", { message: "Later." });
  expect((await rpc.send("abort")).data.unsent).toMatchObject([{ content: [{ text: "Later." }] }]);
  await rpc.send("steer", { message: "Next." });
  rpc.child.stdin.end();
  await rpc.finished;
  expect(rpc.received().flatMap((line) => (line.type === "agent_end" ? line.status : []))).toEqual(["aborted", "done"]);
});

test("a question waits for an answer that fits, and is unavailable once input has ended", async () => {
  const echo = (text) => call("bash", { command: `echo ${text}` });
  await using pie = await installed({ files: { "ask.ts": ASKING }, replies: [echo("one"), echo("two"), "Done."] });
  const rpc = client(pie, "-e", "ask.ts");
  await rpc.send("prompt", { message: "Go." });
  const { questionId, question } = await rpc.event("question");
  expect(question.title).toBe("Run it?");
  expect((await rpc.send("answer", { questionId, value: "maybe" })).error.message).toContain("Must be one of yes");
  expect((await rpc.send("answer", { questionId, value: "yes" })).success).toBe(true);
  rpc.child.stdin.end();
  await rpc.finished;
  expect(
    lastSent(pie)
      .filter(Boolean)
      .map((text) => text.trim()),
  ).toEqual(["Go.", "one", "Error: Denied: unavailable"]);
});

test("slash commands are listed and run, and can ask", async () => {
  await using pie = await installed({ files: { "ask.ts": ASKING } });
  const rpc = client(pie, "-e", "ask.ts");
  expect((await rpc.send("get_commands")).data.commands).toContainEqual({
    name: "age",
    plugin: "ask",
    description: "Ask.",
  });
  expect((await rpc.send("prompt", { message: "/thinking high" })).data.view.text).toBe("high");
  expect((await rpc.send("command", { command: "nope" })).error.code).toBe("unknown_command");
  const response = rpc.send("command", { command: "/age" });
  await rpc.send("answer", { questionId: (await rpc.event("question")).questionId, value: { years: "7" } });
  expect((await response).data.view.text).toBe('{"years":7}');
});

test("each bad line gets an error, and the next is served", async () => {
  await using pie = await installed();
  const bad = [
    "{oops",
    "[]",
    '{"type":"toString"}',
    '{"id":7,"type":"prompt"}',
    '{"type":"prompt","message":" "}',
    "x".repeat(65 << 20),
  ];
  const { stdout } = await pie.run(["--mode", "rpc"], { input: [...bad, '{"type":"get_messages"}'].join("\n") });
  const responses = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(responses.map((line) => line.error?.code)).toEqual([
    "invalid_json",
    "invalid_json",
    "unknown_request",
    "invalid",
    "invalid",
    "invalid",
    undefined,
  ]);
  expect(responses[3].id).toBe(7);
});

test("a prompt that follows an abort at once is run", async () => {
  await using pie = await installed({ replies: [waitFor("never"), "Done."] });
  const rpc = client(pie);
  await rpc.send("prompt", { message: "Start." });
  await rpc.event("tool_execution_start");
  const [, next] = await Promise.all([rpc.send("abort"), rpc.send("prompt", { message: "Next." })]);
  expect(next.success).toBe(true);
});
