import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { missing } from "@pie/testkit";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { confined, devServer, noBubblewrap, outsideServer } from "./support.ts";

// No name is ever looked up for real, and each leads to loopback or nowhere.
const lookup = vi.hoisted(() =>
  vi.fn<(host: string) => Promise<object[]>>(async (host) => {
    const address = { "own.test": "127.0.0.1", "mapped.test": "::ffff:127.0.0.1" }[host];
    if (!address) throw new Error(`${host} was not found`);
    return [{ address }];
  }),
);
vi.mock("node:dns/promises", () => ({ lookup }));

beforeEach(() => {
  lookup.mockClear();
  for (const name of ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]) {
    for (const spelled of [name, name.toUpperCase()]) vi.stubEnv(spelled, "");
  }
});
afterEach(() => void vi.unstubAllEnvs());

const unable = noBubblewrap || missing("curl", "curl");
const allow = async () => undefined;
/** Plain requests, and tunnels as for HTTPS. */
const WAYS = ["curl -sS", "curl -sS --proxytunnel"];

describe.skipIf(unable).each(WAYS)("the proxy, with %s,", (curl) => {
  test("carries a large body to an allowed host and back", async () => {
    const { port, seen } = await outsideServer();
    const body = randomBytes(5_000_000);
    await using pie = await confined({ ports: [port] }, { refusalOf: allow, files: { body } });
    expect((await pie.bash(`${curl} --data-binary @body -o back own.test:${port}/a?b`)).text).toBe("[No output]");
    expect(readFileSync(pie.path("back")).equals(body)).toBe(true);
    expect(seen).toMatchObject([{ url: "/a?b", headers: { host: `own.test:${port}` } }]);
  });

  test("does not even look up a refused host, and the model is told whatever the exit code", async () => {
    await using pie = await confined({}, { refusalOf: async () => "the user said no." });
    const { text } = await pie.bash(`${curl} own.test:81 > /dev/null 2>&1; true`);
    expect(text).toMatch(/^\[Sandbox: own.test:81 was refused: the user said no\..*run_outside/);
    expect(lookup).not.toHaveBeenCalled();
    expect((await pie.bash("false")).text).toBe("[Exit code 1]");
  });

  test("is no way in to this machine, under any name", async () => {
    const { port, seen } = await outsideServer();
    await using pie = await confined({}, { refusalOf: allow });
    for (const host of ["own.test", "mapped.test", "localhost", "127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"]) {
      expect((await pie.bash(`${curl} --noproxy '' '${host}:${port}'`)).text).toContain("an address of this machine");
    }
    expect(seen).toEqual([]);
  });

  test("goes through the user's own proxy, whose password commands never see", async () => {
    const { server, port, seen } = await outsideServer();
    server.on("connect", (request, socket) => {
      seen.push(request);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(port, "127.0.0.1")).pipe(socket);
    });
    const url = `http://me:FAKE%21@127.0.0.1:${port}`;
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, url);
    await using pie = await confined({}, { refusalOf: allow, env: { HTTPS_PROXY: url, ALL_PROXY: url } });
    expect((await pie.bash(`${curl} far.test; env | grep -c FAKE`)).text).toMatch(/^outside0\n/);
    expect(seen[0]).toMatchObject({
      url: expect.stringContaining("far.test"),
      headers: { "proxy-authorization": `Basic ${btoa("me:FAKE!")}` },
    });
  });

  test("answers 502 for a host that is not there", async () => {
    await using pie = await confined({}, { refusalOf: allow });
    expect((await pie.bash(`${curl} -f far.test`)).text).toMatch(/502.*\[Exit code \d+]$/s);
  });
});

describe.skipIf(unable)("the network", () => {
  test("asks on behalf of the conversation whose command it is", async () => {
    const asked = new Map();
    const refusalOf = async (host, _, { conversation }) => asked.set(host, conversation) && "no.";
    await using pie = await confined({}, { refusalOf });
    const other = pie.kernel.open();
    await pie.bash("until [ -e go ]; do sleep 0.01; done; curl -s first.test", { background: true });
    await other.call("bash", { command: "curl -s second.test; touch go" });
    expect((await pie.call("job", { action: "wait", id: 1 })).text).not.toContain("second");
    expect(asked.get("first.test")).toBe(pie.conversation);
    expect(asked.get("second.test")).toBe(other);
  });

  test("lets in the listed ports of this machine for as long as they are listed, or all when it is open", async () => {
    const { port } = await outsideServer();
    let confinement = { ports: [port] };
    await using pie = await confined(() => confinement);
    const get = async () => (await pie.bash(`curl -sS localhost:${port}`)).text;
    expect(await get()).toBe("outside");
    confinement = {};
    expect(await get()).toContain("permissions.ports");
    confinement = { network: "open" };
    expect(await get()).toBe("outside");
  });

  test.each(["127.0.0.1", "0.0.0.0"])("gives a server on %s to the browser and to later commands", async (host) => {
    await using pie = await confined({ readOnly: ["config"] }, { files: { config: "" } });
    const announced = new Promise((resolve) =>
      pie.conversation.subscribe((event) => event.type === "tool_execution_update" && resolve(event.delta)),
    );
    const started = pie.bash(`${devServer(host)} & until [ -e go ]; do sleep 0.01; done`);
    const url = `http://127.0.0.1:${/\d+/.exec(await announced)[0]}`;
    expect(await (await fetch(url)).text()).toBe("inside");
    pie.write({ go: "" });
    await started;
    expect((await pie.bash(`curl -sS ${url}`)).text).toBe("inside");
    // The commands after this get another sandbox.
    await pie.call("run_outside", { command: "touch new; mv new config" });
    expect((await pie.bash(`curl -sS ${url}`)).text).toBe("inside");
    await pie.call("job", { action: "stop", id: 1 });
    await expect(fetch(url)).rejects.toThrow("fetch failed");
  });

  test("says when a server's port is taken on this machine", async () => {
    const { port } = await outsideServer();
    await using pie = await confined();
    await pie.bash(devServer().replace("listen(0", `listen(${port}`), { background: true });
    await expect.poll(async () => (await pie.call("job", { action: "read", id: 1 })).text).toContain("is taken");
  });

  test.each(["ask", "open"])("reaches no socket of this machine when it is %j", async (network) => {
    await using pie = await confined({ network });
    const paths = [pie.path("../tmp/socket"), pie.path("~/socket"), pie.path("socket"), `\0${pie.cwd}`];
    expect((await pie.bash("true")).isError).toBe(false);
    const servers = await Promise.all(paths.map((path) => outsideServer(path)));
    const get = (path) => `http.get({ socketPath: ${JSON.stringify(path)} }).on("error", () => console.log("no"));`;
    expect((await pie.bash(`node -e '${paths.map(get).join("")}'`)).text).toBe("no\n".repeat(4));
    expect(servers.flatMap(({ seen }) => seen)).toEqual([]);
  });

  test("lets commands talk over sockets of their own", async () => {
    await using pie = await confined();
    await pie.bash(`node -e 'http.createServer((_, r) => r.end("inside")).listen("/tmp/s")'`, { background: true });
    const { text } = await pie.bash(
      "until [ -S /tmp/s ]; do sleep 0.01; done; curl -sS --unix-socket /tmp/s localhost",
    );
    expect(text).toBe("inside");
  });
});
