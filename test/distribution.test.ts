import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { call, installed, missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const outsideNpm = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^NODE_ENV$/.test(name)));
const PLUGIN = `import { Type, tool } from "@pie/kernel";
export default { tools: { greet: tool({ description: "Greet.", input: Type.Object({}), run: (): string => "Hi." }) } };`;

const COMMIT = "git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all";
const bump = (folder) => `(cd ${folder} && npm pkg set version=9.9.9)`;
const updateSelf = (pie) =>
  run(pie.path("~/prefix/bin/pie"), ["update", "--self"], pie.cwd, { ...outsideNpm, PIE_HOME: pie.home });

function run(program, args, cwd, env = outsideNpm) {
  const running = promisify(execFile)(program, args, { cwd, env });
  running.child.stdin.end();
  return running.then(({ stdout }) => stdout);
}

/** A repository of the files as they are now, committed or not. */
async function freshClone(pie) {
  const clone = pie.path("~/clone");
  const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], root);
  for (const name of listed.split("\0"))
    if (name && existsSync(join(root, name))) cpSync(join(root, name), join(clone, name));
  await run("sh", ["-c", `git init -q && ${COMMIT}`], clone);
  return clone;
}

async function expectToWork(spec, pie) {
  await run("npm", ["install", "--global", "--prefix", pie.path("~/prefix"), spec], pie.cwd);
  pie.write({ "greet.ts": PLUGIN, "~/.pie/settings.json": { retry: { retries: 0 } } });
  pie.server.replies.push(
    call("write", { path: "a.txt", content: "A" }),
    call("use_tool", { name: "greet", args: {} }),
    "Done.",
  );
  expect(await run(pie.path("~/prefix/bin/pie"), ["-e", "greet.ts", "Go."], pie.cwd, pie.env)).toBe("Done.\n");
  expect([pie.read("a.txt"), pie.server.requests[2].body.messages.at(-1).content]).toEqual(["A", "Hi."]);
}

const lacking = missing("git", "git") || missing("unshare", "util-linux");

describe.skipIf(lacking)("from a fresh clone", { timeout: 400_000 }, () => {
  test("npm start sets itself up, and npm pack makes a tarball that installs globally, works offline and updates", async () => {
    await using pie = await installed({
      replies: [call("bash", { command: "pwd; env | grep -c -e ^npm_ -e node-gyp-bin" }), "Started."],
    });
    const clone = await freshClone(pie);
    const env = { ...outsideNpm, PATH: pie.env.PATH.replace(/^.*node-gyp-bin:/, ""), PIE_HOME: pie.home };
    // The sandbox would set npm variables of its own.
    const start = ["start", "--silent", "--prefix", clone, "--", "--yolo", "Go."];
    expect(await run("npm", start, pie.cwd, env)).toBe("Started.\n");
    expect(pie.server.requests.splice(0)[1].body.messages.at(-1).content).toContain(`${pie.cwd}\n0\n`);

    const upstream = pie.path("~/upstream");
    const follow =
      'git remote add origin "$0" && git fetch -q && git branch -q -u "origin/$(git branch --show-current)"';
    await run("sh", ["-c", `git clone -q . "$0" && ${follow}`, upstream], clone);
    await run("sh", ["-c", `echo > NEW && ${COMMIT}`], upstream);
    await run(process.execPath, [join(clone, "dist/pie.cjs"), "update", "--self"], pie.cwd, env);
    expect(existsSync(join(clone, "NEW"))).toBe(true);

    const tarball = (await run("npm", ["pack", "--silent", "--pack-destination", pie.cwd], clone)).trim();
    await run("rm", ["-rf", clone], pie.cwd);
    await expectToWork(pie.path(tarball), pie);
    const notices = pie.path("~/prefix/lib/node_modules/@pie/pie/plugins/provider-openai/dist/NOTICES.md");
    expect(readFileSync(notices, "utf8")).toMatch(/## openai .*Apache License/s);

    const offline = (...args) =>
      run("unshare", ["--net", "--map-root-user", pie.path("~/prefix/bin/pie"), ...args], pie.cwd, pie.env);
    expect(await offline("remove", "retry")).toBe("Removed @pie/retry\n");
    expect(await offline("list")).not.toContain("retry");
    expect(await offline("install", "npm:@pie/retry")).toContain("Installed @pie/retry");
    expect(await offline("list")).toMatch(/^retry .* global /m);

    await run("sh", ["-c", `tar xzf "$0" && ${bump("package")} && tar czf "$0" package`, tarball], pie.cwd);
    expect(await updateSelf(pie)).toMatch(/^pie \S+ → 9\.9\.9\n$/);
  });

  test("its git URL installs globally, and updates from there", async () => {
    await using pie = await installed();
    const clone = await freshClone(pie);
    await expectToWork(`git+${pathToFileURL(clone).href}`, pie);
    await run("sh", ["-c", `${bump(".")} && ${COMMIT}`], clone);
    expect(await updateSelf(pie)).toContain("→ 9.9.9");
  });
});
