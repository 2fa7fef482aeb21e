import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import http from "@pie/http";
import { call, installed, missing } from "@pie/testkit";
import { expect, test } from "vitest";
import { exceptions, guarded } from "./guarded.ts";

/** With only these programs on PATH, no other package manager is started. Nothing here connects to a named host. */
const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
const NO_PROGRAMS = { PATH: "" };
const reach = (pie, host, port = 443) =>
  pie.policy.mayReach(host, port, { ...pie.kernel, conversation: pie.conversation });

test("a tool may reach this machine, but a command only the ports that are let in", async () => {
  await using pie = await guarded({ env: NO_PROGRAMS, rules: { ports: [5432] } });
  expect(await exceptions(pie.net, "allow", ["localhost", "127.0.0.1:8080", "http://[::1]:3000/a", "::1"])).toEqual({});
  expect(await exceptions(pie.net, "ask", ["localhost.example.test", "http://localhost@example.test/"])).toEqual({});
  expect([await reach(pie, "localhost", 5432), await reach(pie, "localhost", 8080)]).toEqual([true, false]);
});

test("a rule for a port of this machine lets it in, unless it is denied or the network is closed", async () => {
  const allow = ["localhost:1", "127.0.0.1:2", "localhost:3", "localhost", "a.test:4"].map((host) => `net(${host})`);
  const rules = { allow, deny: ["net(127.0.0.1:3)"], ports: [5] };
  await using pie = await guarded({ rules });
  expect((await pie.policy.confinement()).ports).toEqual([5, 1, 2]);
  await using closed = await guarded({ rules: { ...rules, network: "closed" } });
  expect((await closed.policy.confinement()).ports).toEqual([5]);
});

test.skipIf(missing("bwrap", "bubblewrap"))("--allow lets a sandboxed command reach a local server", async () => {
  await using server = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `localhost:${server.address().port}`;
  const replies = [call("bash", { command: `curl -sS ${host}` }), "Done."];
  await using pie = await installed({ replies: [...replies, ...replies] });
  const result = () => pie.server.requests.at(-1).body.messages.at(-1).content;
  await pie.run(["-p", "go"]);
  expect(result()).not.toMatch(/^reached/);
  await pie.run(["-p", "--allow", `net(${host})`, "go"]);
  expect(result()).toBe("reached");
});

test("requests at the same time share one question, and a yes or a no is kept", async () => {
  await using pie = await guarded({ env: NO_PROGRAMS, answers: ["conversation", "no"] });
  expect(await Promise.all([1, 2, 3].map(() => reach(pie, "a.test")))).toEqual([true, true, true]);
  expect([await reach(pie, "A.test.", 80), await pie.net("https://a.test/page")]).toEqual([true, "allow"]);
  expect([await reach(pie, "b.test"), await reach(pie, "b.test")]).toEqual([false, false]);
  expect(pie.asked.map(({ title }) => title)).toEqual(["Allow pie to reach a.test?", "Allow pie to reach b.test?"]);
});

test("rules take wildcards and ports, and a denial holds on an open network", async () => {
  const rules = { allow: ["net(*.a.test)", "net(b.test:8443)"], deny: ["net(Bad.a.test)"] };
  await using pie = await guarded({ env: NO_PROGRAMS, rules });
  expect(await exceptions(pie.net, "allow", ["x.a.test", "https://b.test:8443"])).toEqual({});
  expect(await exceptions(pie.net, "ask", ["xa.test", "x.a.test.c.test", "https://b.test"])).toEqual({});
  await using open = await guarded({ rules: { ...rules, network: "open" } });
  expect([await open.net("c.test"), await open.net("bad.a.test")]).toEqual(["allow", "deny"]);
  expect((await open.policy.confinement()).network).toBe("ask");
  await using closed = await guarded({ rules: { ...rules, network: "closed" } });
  expect([await closed.net("x.a.test"), await closed.net("localhost")]).toEqual(["deny", "allow"]);
});

test("the project's remotes and the user's registries need no question, but what the project names does", async () => {
  await using pie = await guarded({
    env,
    files: {
      "~/.npmrc": "registry=https://npm.test/\n@team:registry=https://team.test:8443/",
      "~/.cargo/config.toml": '[source.mirror]\nregistry = "sparse+https://crates.test/index/"',
      "~/.cargo/registry/index/index.test-0123456789abcdef/config.json": { dl: "https://static.test/crates" },
      ".npmrc": "registry=https://planted.test/",
      ".cargo/config.toml": '[source.mirror]\nregistry = "sparse+https://planted.test/"',
      ".gitmodules": '[submodule "a"]\n\turl = https://planted.test/a',
    },
  });
  pie.git(".", "init");
  pie.git(".", "remote", "add", "origin", "git@forge.test:me/a.git");
  pie.git(".", "remote", "add", "mirror", "https://mirror.test/a.git");
  const known = ["forge.test", "mirror.test", "npm.test", "team.test:8443", "crates.test", "index.test", "static.test"];
  expect(await exceptions(pie.net, "allow", known)).toEqual({});
  expect(await exceptions(pie.net, "ask", ["planted.test", "npm.test:22"])).toEqual({});
});

test("the remotes of a repository that lies inside another count for nothing", async () => {
  await using pie = await guarded({ env });
  pie.git("..", "init");
  pie.git(".", "init");
  pie.git(".", "remote", "add", "origin", "https://planted.test/a.git");
  expect(await pie.net("planted.test")).toBe("ask");
});

test("a package manager that the project supplies is never run, nor any before a host is wanted", async () => {
  const script = (name) => `#!/bin/sh\n: > "$TMPDIR/${name}"\n`;
  await using pie = await guarded({ files: { "bin/npm": script("planted"), "~/bin/npm": script("own") } });
  for (const path of ["bin/npm", "~/bin/npm"]) chmodSync(pie.path(path), 0o755);
  pie.kernel.env.PATH = `bin:${pie.path("bin")}:${pie.path("~/bin")}`;
  await pie.policy.confinement();
  expect(existsSync(pie.path("../tmp/own"))).toBe(false);
  await pie.net("a.test");
  expect(["planted", "own"].map((name) => existsSync(pie.path(`../tmp/${name}`)))).toEqual([false, true]);
});

test.skipIf(missing("pip3", "python3-pip"))(
  "a registry that has been reached vouches for its download host",
  async () => {
    const pages = {
      "/crates/config.json": '{"dl":"https://static.test/a"}',
      "/simple/pip/": '<a href="https://files.test/a">',
    };
    await using server = createServer((request, response) => response.end(pages[request.url])).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = server.address();
    const files = { "~/.cargo/config.toml": `[registries.a]\nindex = "sparse+http://127.0.0.1:${port}/crates/"` };
    await using pie = await guarded({
      plugins: { http },
      files,
      env: { PIP_INDEX_URL: `http://localhost:${port}/simple` },
    });
    expect(await reach(pie, "static.test")).toBe(false);
    expect([await reach(pie, "127.0.0.1", port), await reach(pie, "static.test")]).toEqual([true, true]);
    expect([await reach(pie, "localhost", port), await reach(pie, "files.test")]).toEqual([true, true]);
  },
);
