import { execFile, execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { call, missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import kernelJson from "../../../kernel/package.json" with { type: "json" };
import { GREET, library, mockRegistry, pack, plugin, under, withRegistry } from "./support.ts";

const LOCKFILE = "~/.pie/packages.json";
const NO_TOOL = 'Error: There is no tool named "greet".';
const locked = (pie, path = LOCKFILE) => JSON.parse(pie.read(path)).packages;
const shelf = (pie) =>
  readdirSync(join(pie.home, "packages/code"))
    .map((name) => name.replace(/-\w+$/, ""))
    .sort();
const withDependency = (options) =>
  plugin("hello", { dependencies: { words: "^1" }, says: 'require("words")', ...options });

describe("sources", () => {
  test("npm: installs with dependencies, says what it added, and pins it all", async () => {
    await using pie = await withRegistry(library("words", "1.0.0"), withDependency());
    const { code, stdout, stderr } = await pie.run(["install", "npm:hello"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Fetching npm:hello")]);
    expect(stdout).toMatch(
      /^Installed hello 1.0.0\n {2}tools: greet\n {2}effects: net\n {2}prompt: [5-9] tokens a request\n$/,
    );
    const pinned = { version: "1.0.0", integrity: expect.stringMatching(/^sha512-/) };
    expect(locked(pie)).toEqual({ hello: { source: "npm:hello", ...pinned, tree: { "node_modules/words": pinned } } });
    expect(await pie.greeting()).toBe("words 1.0.0");
  });

  test("a tarball, a URL and a folder install in one go; the folder as a snapshot", async () => {
    await using pie = await withRegistry(plugin("remote"));
    pie.write({ "a b.tgz": await pack(plugin("packed")), ...under("é folder", plugin("zoned")) });
    const { data } = await pie.json("install", "a b.tgz", `${pie.registry.url}remote/-/remote-1.0.0.tgz`, "./é folder");
    expect(data.map(({ name }) => name)).toEqual(["packed", "remote", "zoned"]);
    pie.write(under("é folder", plugin("zoned", { says: '"edited"' })));
    expect(await pie.greeting()).toBe("zoned 1.0.0");
    await pie.run(["update", "zoned"]);
    expect(await pie.greeting()).toBe("edited");
  });

  test.skipIf(missing("git", "git"))("git is pinned by commit, and its prepare script does not run", async () => {
    await using pie = await withRegistry();
    const commit = (says) => {
      pie.write(under("repo", plugin("hello", { says, scripts: { prepare: `touch ${pie.path("marker")}` } })));
      execFileSync(
        "sh",
        ["-c", "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm x"],
        { cwd: pie.path("repo") },
      );
    };
    commit('"first"');
    expect((await pie.run(["install", "git:./repo"])).stderr).toContain("--allow-scripts hello");
    commit('"second"');
    rmSync(join(pie.home, "packages"), { recursive: true });
    await pie.run(["install"]);
    expect(await pie.greeting()).toBe("first");
    expect((await pie.run(["update"])).stdout).toMatch(/^hello 1.0.0#\w{7} → 1.0.0#\w{7}\n$/);
    expect([await pie.greeting(), existsSync(pie.path("marker"))]).toEqual(["second", false]);
  });

  test("a package of source alone, or of resources alone, installs", async () => {
    await using pie = await withRegistry();
    const source = `import { Type, tool } from "@pie/kernel";
      export default { tools: { greet: tool({ description: "Hi.", input: Type.Object({}), effects: [], run: (): string => "from source" }) } };`;
    pie.write({
      "a/package.json": { name: "a", version: "1.0.0", pie: { main: "dist/index.cjs" } },
      "a/src/index.ts": source,
    });
    pie.write({
      "b/package.json": { name: "b", version: "1.0.0", pie: { skills: ["./skills"] } },
      "b/skills/x.md": "x",
    });
    expect((await pie.json("install", "a", "b")).data.map(({ adds }) => adds)).toEqual([
      { tools: ["greet"] },
      { skills: ["./skills"] },
    ]);
    expect(await pie.greeting()).toBe("from source");
  });

  test("-e npm: lasts one run, and takes the newest", async () => {
    await using pie = await withRegistry(plugin("hello"));
    expect(await pie.greeting(["-e", "npm:hello"])).toBe("hello 1.0.0");
    await pie.registry.publish(plugin("hello", { version: "1.1.0" }));
    expect([await pie.greeting(["-e", "npm:hello"]), await pie.greeting()]).toEqual(["hello 1.1.0", NO_TOOL]);
  });

  test("a scoped registry and its token in .npmrc are honoured, and an untrusted project's .npmrc is not", async () => {
    await using pie = await withRegistry();
    const own = await mockRegistry();
    await own.publish(plugin("@team/hello"));
    pie.write({
      "~/.npmrc": `\uFEFF; mine\r\n@team:registry=${own.url}\r\n${own.url.slice(5)}:_authToken=\${TOKEN}\r\n`,
      ".npmrc": `@team:registry=${pie.registry.url}`,
      "package.json": {},
    });
    const { code } = await pie.run(["install", "npm:@team/hello"], { env: { TOKEN: "secret" } });
    own.close();
    expect([code, own.requests.map(({ token }) => token), pie.registry.requests]).toEqual([
      0,
      ["Bearer secret", "Bearer secret"],
      [],
    ]);
    expect(pie.read(LOCKFILE)).not.toMatch(/127\.0\.0\.1|secret/);
  });
});

describe("a project", () => {
  test("-l writes a lockfile, from which a teammate who trusts the project gets the very same", async () => {
    await using pie = await withRegistry(library("words", "1.0.0"), withDependency());
    pie.write(under("tools/own", plugin("aaa")));
    await pie.run(["install", "-l", "npm:hello", "./tools/own"]);
    expect([readdirSync(pie.path(".pie")), locked(pie, ".pie/packages.json").aaa.source]).toEqual([
      ["packages.json"],
      "../tools/own",
    ]);
    expect([await pie.greeting(), await pie.greeting([], { cwd: "~/" })]).toEqual(["words 1.0.0", NO_TOOL]);

    await pie.registry.publish(library("words", "1.9.0"), withDependency({ version: "1.9.0" }));
    const before = pie.read(".pie/packages.json");
    for (const name of ["packages", "trust.json", "../.npm"]) rmSync(join(pie.home, name), { recursive: true });
    expect(await pie.run(["install"])).toMatchObject({ code: 1, stderr: expect.stringContaining("pie trust") });
    await pie.run(["trust"]);
    expect((await pie.run(["models", "list"])).stderr).toMatch(/Not installed yet.*aaa, hello.*pie install/s);
    expect((await pie.run(["install"])).code).toBe(0);
    expect([await pie.greeting(), pie.read(".pie/packages.json")]).toEqual(["words 1.0.0", before]);
  });

  test.each([
    ['{ "lockfileVersion": 2, "packages": {} }', "has version 2"],
    ['{ "lockfileVersion": 1, "packages": { "../x": { "source": "npm:x", "version": "1" } } }', "is no package name"],
    ["<<<<<<< HEAD\n{}", "has a merge conflict"],
  ])("a lockfile of %j is refused and left alone", async (text, complaint) => {
    await using pie = await withRegistry(plugin("hello"));
    pie.write({ [LOCKFILE]: text });
    expect(await pie.run(["install", "npm:hello"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(complaint),
    });
    expect(pie.read(LOCKFILE)).toBe(text);
  });
});

describe("update and remove", () => {
  test("update takes a newer version past any cache, within the range, and never an older one", async () => {
    await using pie = await withRegistry(plugin("hello", { version: "1.1.0" }), plugin("capped"));
    await pie.run(["install", "npm:hello", "npm:capped@^1"]);
    await pie.registry.publish(plugin("hello", { version: "2.0.0" }), plugin("capped", { version: "2.0.0" }));
    expect((await pie.run(["update"])).stdout).toBe("capped 1.0.0 is up to date.\nhello 1.1.0 → 2.0.0\n");
    await pie.registry.publish(plugin("hello", { version: "1.0.0" }));
    expect((await pie.run(["update", "hello"])).stdout).toContain(
      "hello 2.0.0 is kept: the registry's newest is 1.0.0",
    );
    expect([await pie.greeting(), shelf(pie)]).toEqual(["hello 2.0.0", ["capped@1.0.0", "hello@2.0.0"]]);
  });

  test("a running pie keeps the code that it started with, which goes once it has ended", async () => {
    await using pie = await withRegistry(plugin("hello"));
    await pie.run(["install", "npm:hello"]);
    pie.server.replies.push(call("bash", { command: "until [ -e go ]; do sleep 0.05; done" }), GREET, "Done.");
    const running = pie.start(["Go."]);
    running.child.stdin.end();
    await expect.poll(() => pie.server.requests.length).toBe(1);
    await pie.registry.publish(plugin("hello", { version: "2.0.0" }));
    await pie.run(["update"]);
    pie.write({ go: "" });
    await running.finished;
    expect(pie.server.requests[2].body.messages.at(-1).content).toBe("hello 1.0.0");
    expect((await pie.run(["remove", "npm:hello"])).stdout).toBe("Removed hello\n");
    expect([await pie.greeting(), shelf(pie), readdirSync(join(pie.home, "packages/staging"))]).toEqual([
      NO_TOOL,
      [],
      [],
    ]);
  });

  test("removing for the user leaves what a project uses", async () => {
    await using pie = await withRegistry(plugin("hello"));
    await pie.run(["install", "-l", "npm:hello"]);
    await pie.run(["install", "npm:hello"], { cwd: "~/" });
    await pie.run(["remove", "hello"], { cwd: "~/" });
    expect(await pie.greeting()).toBe("hello 1.0.0");
    expect((await pie.json("remove", "hello")).error).toMatchObject({ code: "not_installed", hint: "Try it with -l." });
  });

  test("four installs at once all land", async () => {
    await using pie = await withRegistry(plugin("a"), plugin("b"), plugin("c"));
    const runs = await Promise.all(["a", "b", "c", "a"].map((name) => pie.run(["install", `npm:${name}`])));
    expect([runs.map(({ code }) => code), Object.keys(locked(pie)), shelf(pie)]).toEqual([
      [0, 0, 0, 0],
      ["a", "b", "c"],
      ["a@1.0.0", "b@1.0.0", "c@1.0.0"],
    ]);
  });
});

describe("install scripts", () => {
  test("run only for a package that is allowed by name, which is remembered", async () => {
    await using pie = await withRegistry();
    const scripts = (name) => ({ postinstall: `echo ${name} >> ${pie.path("ran")}` });
    await pie.registry.publish(
      library("words", "1.0.0", { scripts: scripts("words") }),
      withDependency({ scripts: scripts("hello") }),
    );
    const first = await pie.run(["install", "npm:hello"], { env: { npm_config_ignore_scripts: "false" } });
    expect([first.stderr, existsSync(pie.path("ran"))]).toEqual([
      expect.stringContaining("--allow-scripts words --allow-scripts hello"),
      false,
    ]);
    await pie.run(["install", "npm:hello", "--allow-scripts", "words"]);
    await pie.run(["install", "npm:hello", "--allow-scripts", "hello"]);
    expect(pie.read("ran").split("\n").sort()).toEqual(["", "hello", "words", "words"]);
    await pie.registry.publish(library("words", "1.1.0", { scripts: scripts("newer") }));
    await pie.run(["update"]);
    expect(pie.read("ran").split("\n").sort()).toEqual(["", "hello", "hello", "newer", "words", "words"]);
  });

  test("a folder that needs its prepare script says so, and builds once that is allowed", async () => {
    await using pie = await withRegistry();
    const { "index.cjs": code, ...files } = plugin("hello", { scripts: { prepare: "cp code.txt index.cjs" } });
    pie.write(under("p", { ...files, "code.txt": code }));
    expect((await pie.json("install", "./p")).error).toMatchObject({
      code: "invalid_plugin",
      hint: expect.stringContaining("--allow-scripts hello"),
    });
    expect(existsSync(pie.path("p/index.cjs"))).toBe(false);
    expect((await pie.json("install", "./p", "--allow-scripts", "hello")).error).toBeUndefined();
    expect(await pie.greeting()).toBe("hello 1.0.0");
  });
});

describe("the @pie scope", () => {
  const strangers = ["kernel", "retry", "evil"].map((name) => library(`@pie/${name}`, "0.1.0"));
  const askedFor = (pie) =>
    pie.registry.requests.map(({ path }) => path).filter((path) => /@pie|react|^ink/.test(path));

  test("a shipped plugin is removed, and installed again with no request", async () => {
    await using pie = await withRegistry(...strangers);
    expect((await pie.run(["remove", "deferred"])).stdout).toBe("Removed @pie/deferred\n");
    expect(await pie.greeting()).toBe('Error: There is no tool named "use_tool".');
    expect((await pie.run(["install", "npm:@pie/deferred"])).stdout).toMatch(
      /^Installed @pie\/deferred .*tools: use_tool/s,
    );
    expect([await pie.greeting(), locked(pie)["@pie/deferred"].resolved, pie.registry.requests]).toEqual([
      NO_TOOL,
      "bundled",
      [],
    ]);
  });

  test("is never fetched: not by name, as a peer, through another package or under an alias", async () => {
    const says = 'require("@pie/kernel").PieError.name + typeof require.resolve';
    const peerDependencies = { "@pie/kernel": "*", "@pie/retry": "*", react: "*", ink: "*" };
    await using pie = await withRegistry(
      ...strangers,
      library("helper", "1.0.0", {
        peerDependencies: { "@pie/kernel": "*" },
        dependencies: { other: "npm:@pie/retry@*" },
      }),
      ...Object.entries(kernelJson.dependencies).map(([name, range]) => library(name, range.slice(1))),
      library("bad", "1.0.0", { dependencies: { "@pie/evil": "*" } }),
      plugin("good", { says, peerDependencies, dependencies: { helper: "*" } }),
      plugin("indirect", { dependencies: { bad: "*" } }),
      plugin("aliased", { dependencies: { x: "npm:@pie/evil@*" } }),
    );
    expect((await pie.json("install", "npm:good")).error).toBeUndefined();
    expect(await pie.greeting()).toBe("PieErrorfunction");
    for (const name of ["@pie/evil", "indirect", "aliased"])
      expect((await pie.json("install", `npm:${name}`)).error.code).toBe("package_not_found");
    rmSync(join(pie.home, "packages"), { recursive: true });
    expect((await pie.run(["install"])).code).toBe(0);
    expect(askedFor(pie)).toEqual([]);
    expect(pie.read(LOCKFILE)).not.toContain("127.0.0.1");
  });

  test("nor through a shrinkwrap that points at the stranger's tarball", async () => {
    await using pie = await withRegistry(...strangers);
    const packages = {
      "": { dependencies: { "@pie/evil": "*" } },
      "node_modules/@pie/evil": { version: "0.1.0", resolved: `${pie.registry.url}@pie/evil/-/evil-0.1.0.tgz` },
    };
    const wrapped = library("wrapped", "1.0.0", { dependencies: { "@pie/evil": "*" }, _hasShrinkwrap: true });
    await pie.registry.publish(
      { ...wrapped, "npm-shrinkwrap.json": { lockfileVersion: 3, packages } },
      plugin("hello", { dependencies: { wrapped: "*" } }),
    );
    expect((await pie.json("install", "npm:hello")).ok).toBe(false);
    expect(askedFor(pie)).toEqual([]);
  });

  test("comes from a registry that the user names for it", async () => {
    await using pie = await withRegistry(plugin("@pie/hello"));
    pie.write({ "~/.npmrc": `@pie:registry=${pie.registry.url}` });
    await pie.run(["install", "npm:@pie/hello"]);
    expect(await pie.greeting()).toBe("@pie/hello 1.0.0");
  });
});

describe("what a plugin stands on", () => {
  test("a needed service brings in its supplier, which then cannot be removed alone", async () => {
    await using pie = await withRegistry(
      plugin("user", { pie: { needs: { thing: "maker" } } }),
      plugin("maker", { pie: { services: { thing: {} } } }),
    );
    expect((await pie.json("install", "npm:user")).data.map(({ name }) => name)).toEqual(["user", "maker"]);
    expect((await pie.json("remove", "maker")).error.code).toBe("plugin_needed");
    expect((await pie.json("remove", "maker", "user")).ok).toBe(true);
  });

  test("one for another kernel is refused, naming a version that fits; update keeps the old", async () => {
    const forKernel = (version, kernel) => plugin("hello", { version, pie: { kernel } });
    await using pie = await withRegistry(forKernel("1.0.0", "<9"), forKernel("1.2.0", "<9"));
    await pie.run(["install", "npm:hello"]);
    await pie.registry.publish(forKernel("2.0.0", "^9"));
    expect((await pie.json("install", "npm:hello")).error).toMatchObject({
      code: "wrong_kernel",
      hint: "Version 1.2.0 fits: pie install npm:hello@1.2.0",
    });
    expect((await pie.run(["update"])).stdout).toContain("hello 1.2.0 is kept");
  });
});

describe("a failed install names its cause and leaves the earlier set working", () => {
  const next = plugin("next", {
    files: { "big.txt": Array.from({ length: 40_000 }, (_, i) => (i * 7919).toString(36)).join() },
  });
  const prepared = async (...packages) => {
    const pie = await withRegistry(plugin("hello"), plugin("fine"), next, ...packages);
    await pie.run(["install", "npm:hello"]);
    return pie;
  };
  const expectUntouched = async (pie) =>
    expect([Object.keys(locked(pie)), await pie.greeting()]).toEqual([["hello"], "hello 1.0.0"]);

  test.each([
    ["a registry that is down", (pie) => pie.registry.close(), "registry_unreachable"],
    [
      "a registry that fails",
      (pie) => (pie.registry.intercept = (path, response) => path === "next" && response.writeHead(503).end()),
      "registry_unreachable",
    ],
    [
      "a refused token",
      (pie) => (pie.registry.intercept = (path, response) => path === "next" && response.writeHead(401).end()),
      "auth",
    ],
    [
      "a wrong integrity",
      async (pie) => pie.registry.tarballs.set("next/-/next-1.0.0.tgz", await pack(plugin("next"))),
      "wrong_integrity",
    ],
    ["a missing package", (pie) => pie.registry.packuments.delete("next"), "package_not_found"],
    [
      "a missing dependency",
      (pie) => pie.registry.publish(plugin("next", { dependencies: { gone: "*" } })),
      "package_not_found",
    ],
    ["a package that is no plugin", (pie) => pie.registry.publish(library("next", "2.0.0")), "invalid_plugin"],
    [
      "a main outside the package",
      (pie) => pie.registry.publish(plugin("next", { pie: { main: "../x/index.cjs" } })),
      "invalid_plugin",
    ],
    [
      "skills outside the package",
      (pie) => pie.registry.publish(plugin("next", { pie: { skills: ["/etc"] } })),
      "invalid_plugin",
    ],
    [
      "a command with no name",
      (pie) => pie.registry.publish(plugin("next", { pie: { commands: { "": { description: "x" } } } })),
      "invalid_plugin",
    ],
  ])("%s", async (_name, spoil, code) => {
    await using pie = await prepared();
    await spoil(pie);
    expect((await pie.json("install", "npm:fine", "npm:next")).error.code).toBe(code);
    await expectUntouched(pie);
  });

  test("a registry that never answers", async () => {
    await using pie = await prepared();
    pie.registry.intercept = () => true;
    const { stdout } = await pie.run(["install", "npm:next", "--json"], { env: { npm_config_fetch_timeout: "300" } });
    expect(JSON.parse(stdout).error.code).toBe("registry_unreachable");
    await expectUntouched(pie);
  });

  test("a full disk", async () => {
    await using pie = await prepared();
    const limited = promisify(execFile)(
      "sh",
      ["-c", 'ulimit -f 100; exec "$@" install npm:next', "sh", ...pie.command],
      { cwd: pie.cwd, env: pie.env },
    );
    expect(await limited.catch((error) => error)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no room on the disk"),
    });
    await expectUntouched(pie);
  });

  test("a kill in mid-download, whose leavings the next install clears", async () => {
    await using pie = await prepared();
    const { child, finished } = pie.start(["install", "npm:fine", "npm:next"]);
    pie.registry.intercept = (path, response) =>
      path.startsWith("next/-/") &&
      response.write(pie.registry.tarballs.get(path).subarray(0, 9000), () => child.kill("SIGKILL")) !== undefined;
    await finished;
    await expectUntouched(pie);
    pie.registry.intercept = undefined;
    await pie.run(["install", "npm:next"]);
    expect([shelf(pie), readdirSync(join(pie.home, "packages/staging"))]).toEqual([["hello@1.0.0", "next@1.0.0"], []]);
  });
});

test("a link cannot lead a manifest's path out of its package", async () => {
  await using pie = await withRegistry();
  const { "index.cjs": code, ...files } = plugin("hello");
  pie.write({ ...under("p", files), "outside.cjs": code });
  symlinkSync("../outside.cjs", pie.path("p/index.cjs"));
  expect(await pie.greeting(["-e", "p"])).toContain("leads out of its package");
});

test("start-up asks no registry and loads no installed code", async () => {
  await using pie = await withRegistry({
    ...plugin("hello"),
    "index.cjs": 'require("fs").writeFileSync("loaded", "")',
  });
  await pie.run(["install", "npm:hello"]);
  pie.registry.requests.length = 0;
  pie.server.replies.push("Done.");
  expect(await pie.run(["Go."])).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
  expect([pie.registry.requests, existsSync(pie.path("loaded"))]).toEqual([[], false]);
  expect(JSON.stringify(pie.server.requests[0].body.tools)).toContain("greet: Greet someone.");
});
