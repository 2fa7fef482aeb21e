import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { APIS, installed, missing, sse, TEST_KEY } from "@pie/testkit";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { wired } from "../../../test/wire.ts";
import { jsonBody } from "../src/json-body.ts";
import { retryAfterMs } from "../src/retry-after.ts";

const [API] = APIS;
const said = (message, extra) => ({ error: { message, ...extra } });

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe("a refusal is typed", () => {
  test.each([
    ["auth", 401, said("Incorrect API key provided")],
    ["quota", 429, said("You exceeded your current quota", { code: "insufficient_quota" })],
    ["quota", 429, said("Usage limit reached", { code: "1308" })],
    ["quota", 400, said("Your credit balance is too low")],
    ["rate_limit", 429, said("Too many tokens per minute; reduce the length of your prompt")],
    ["overflow", 400, said("prompt is too long: 210000 tokens > 200000 maximum")],
    ["overflow", 400, { object: "error", message: "This model's maximum context length is 4096 tokens" }],
    ["overflow", 500, said("the request exceeds the available context size")],
    ["too_large", 413, "<html><h1>413 Request Entity Too Large</h1></html>"],
    ["server", 529, said("Overloaded")],
    ["not_found", 404, { detail: "Not Found" }],
    ["rejected", 400, [said("Unknown parameter")]],
    ["rejected", 400, { ...said("Unknown parameter"), request: "an image and a signature" }],
    ["auth", 200, said("Bad key", { code: 401 })],
  ])("%s for a %i: %j", async (code, status, body) => {
    await using pie = await wired(API, [{ error: { status, body } }]);
    const { error } = await pie.prompt("Go.");
    expect(error).toMatchObject({ code, message: expect.stringMatching(/^127\.0\.0\.1:\d+ [^{<]+$/) });
  });

  test.each([
    ["server", sse({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }, "error")],
    ["rate_limit", sse(said("Slow down", { code: 429 }))],
    ["server", "event: error\ndata: it broke\n\n"],
    ["cut_off", 'data: {"choices": [\n\n'],
  ])("%s for this inside a stream: %j", async (code, event) => {
    await using pie = await wired(API, [
      { text: "Half", deliver: (events, response) => response.end(events[1] + event) },
    ]);
    expect((await pie.prompt("Go.")).error.code).toBe(code);
  });

  test("a page or a redirect in place of a stream is named, and not followed", async () => {
    const page = { status: 200, body: "<html>Sign in</html>", headers: { "content-type": "text/html" } };
    await using pie = await wired(API, [
      { error: page },
      { error: { status: 307, body: "", headers: { location: "/elsewhere" } } },
    ]);
    expect((await pie.prompt("Go.")).error.message).toContain("answered with text/html, not a stream");
    expect((await pie.prompt("Go.")).error.message).toContain("a redirect to /elsewhere");
  });

  test("a key that the server quotes is hidden", async () => {
    await using pie = await wired(API, [
      { error: { status: 401, body: said(`${"x".repeat(475)} Bad key ${TEST_KEY}`) } },
    ]);
    expect((await pie.prompt("Go.")).error.message).toMatch(/Bad key \[redacted:test\]$/);
  });
});

describe.each(APIS)("timers on %s", (api) => {
  const step = (deliver) => ({ text: "abcdefgh", deltaChars: 1, deliver });

  test("silence before the reply ends at the first-event limit", async () => {
    await using pie = await wired(api, [step(() => {})], { settings: { http: { firstEventSeconds: 0.05 } } });
    expect((await pie.prompt("Go.")).error).toMatchObject({
      code: "timeout",
      hint: expect.stringContaining("firstEventSeconds"),
    });
  });

  test("comments and pings do not keep a stalled reply alive", async () => {
    const stall = step(async (events, response) => {
      response.write(events.slice(0, 5).join(""));
      while (!response.destroyed) await sleep(5, response.write(`: keep-alive\n\n${sse({ type: "ping" }, "ping")}`));
    });
    await using pie = await wired(api, [stall], { settings: { http: { idleSeconds: 0.05 } } });
    expect((await pie.prompt("Go.")).error).toMatchObject({
      code: "timeout",
      hint: expect.stringContaining("idleSeconds"),
    });
  });

  test("a slow start is not held to the idle limit", async () => {
    const slow = step(async ([first, ...rest], response) => {
      await sleep(200, response.write(first));
      response.end(rest.join(""));
    });
    await using pie = await wired(api, [slow], { settings: { http: { idleSeconds: 0.1 } } });
    expect((await pie.prompt("Go.")).status).toBe("done");
  });

  test("a whole reply counts, though its connection stays open", async () => {
    await using pie = await wired(api, [step((events, response) => response.write(events.join("")))]);
    expect((await pie.prompt("Go.")).status).toBe("done");
  });
});

test("a kept connection that the server has dropped costs no retry", async () => {
  const dropped = { deliver: (_events, response) => response.socket.destroy() };
  await using pie = await wired(API, ["a", dropped, "b"]);
  await pie.prompt("One.");
  expect([(await pie.prompt("Two.")).status, pie.shown, pie.server.connections]).toEqual(["done", [], 2]);
});

describe("proxies", () => {
  async function proxy() {
    const seen = [];
    const server = createServer((incoming, response) => {
      seen.push(incoming.method);
      const options = { method: incoming.method, headers: incoming.headers };
      incoming.pipe(
        request(incoming.url, options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))),
      );
    }).on("connect", (incoming, socket) => {
      seen.push(incoming.method);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      join(socket, incoming.url.split(":")[1]);
    });
    return { seen, url: `http://127.0.0.1:${await listen(server)}` };
  }
  const join = (socket, port) =>
    socket
      .on("error", () => {})
      .pipe(connect(Number(port), "127.0.0.1").on("error", () => {}))
      .pipe(socket);

  test("HTTP_PROXY is obeyed, NO_PROXY too, and a project's .env is not", async () => {
    const { seen, url } = await proxy();
    await using pie = await installed({ replies: ["a", "b", "c"], files: { ".env": `HTTP_PROXY=${url}\n` } });
    expect((await pie.run(["Go."])).stdout).toBe("a\n");
    expect((await pie.run(["Go."], { env: { HTTP_PROXY: url, NO_PROXY: "example.com,127.0.0.1" } })).stdout).toBe(
      "b\n",
    );
    expect(seen).toEqual([]);
    expect((await pie.run(["Go."], { env: { http_proxy: url } })).stdout).toBe("c\n");
    expect(seen).toEqual(["POST"]);
  });

  test.skipIf(missing("openssl", "openssl"))(
    "TLS works directly and through HTTPS_PROXY, and an unknown CA is refused",
    async () => {
      const { seen, url } = await proxy();
      await using pie = await installed({ replies: ["direct", "tunnelled"] });
      const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
      execFileSync("openssl", [...args.split(" "), "-addext", "subjectAltName=DNS:localhost"], {
        cwd: pie.cwd,
        stdio: "ignore",
      });
      const tls = createTlsServer({ key: pie.read("key"), cert: pie.read("cert") }, (socket) =>
        join(socket, new URL(pie.server.url).port),
      );
      pie.write({
        "~/.pie/models.json": pie.server.modelsJson(API, { baseUrl: `https://localhost:${await listen(tls)}/v1` }),
      });
      const env = { NODE_EXTRA_CA_CERTS: pie.path("cert") };
      expect(await pie.run(["Go."])).toMatchObject({ code: 1, stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
      expect((await pie.run(["Go."], { env })).stdout).toBe("direct\n");
      expect((await pie.run(["Go."], { env: { ...env, HTTPS_PROXY: url.replace("http://", "") } })).stdout).toBe(
        "tunnelled\n",
      );
      expect(seen).toEqual(["CONNECT"]);
    },
  );
});

test.each([
  [{ "retry-after": "20" }, 20_000],
  [{ "retry-after": "0.5" }, 500],
  [{ "retry-after": "9", "retry-after-ms": "250" }, 250],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, 0],
  [{ "retry-after": "soon" }, undefined],
  [{ "retry-after": "-1" }, undefined],
  [{}, undefined],
])("%j asks for a wait of %s ms", (headers, ms) => {
  expect(retryAfterMs(headers)).toBe(ms);
});

test("a body built bit by bit equals one built at once", () => {
  const growth = fc.array(
    fc.record({ added: fc.array(fc.string({ unit: "binary" })), unsettled: fc.nat(3), fields: fc.object() }),
  );
  const property = fc.property(growth, (steps) => {
    const history = [];
    let settled = 0;
    for (const { added, unsettled, fields } of steps) {
      history.push(...added);
      settled = Math.max(settled, history.length - unsettled);
      const convert = (text, i) => (text ? [{ text, open: i >= settled }] : []);
      const body = jsonBody({ history, convert, settled, fields });
      expect(JSON.parse(Buffer.from(body).toString())).toEqual(
        JSON.parse(JSON.stringify({ messages: history.flatMap(convert), ...fields })),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});
