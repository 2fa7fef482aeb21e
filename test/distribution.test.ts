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
  await run(
    "sh",
    ["-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all"],
    clone,
  );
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

describe.skipIf(missing("git", "git"))("from a fresh clone", { timeout: 300_000 }, () => {
  test("npm start sets itself up, and npm pack makes a tarball that installs globally, with its notices", async () => {
    await using pie = await installed({
      replies: [call("bash", { command: "pwd; env | grep -c -e ^npm_ -e node-gyp-bin" }), "Started."],
    });
    const clone = await freshClone(pie);
    const env = { ...outsideNpm, PATH: pie.env.PATH.replace(/^.*node-gyp-bin:/, ""), PIE_HOME: pie.home };
    // The sandbox would set npm variables of its own.
    expect(await run("npm", ["start", "--silent", "--prefix", clone, "--", "--yolo", "Go."], pie.cwd, env)).toBe(
      "Started.\n",
    );
    expect(pie.server.requests.splice(0)[1].body.messages.at(-1).content).toContain(`${pie.cwd}\n0\n`);

    const tarball = (await run("npm", ["pack", "--silent", "--pack-destination", pie.cwd], clone)).trim();
    await run("rm", ["-rf", clone], pie.cwd);
    await expectToWork(pie.path(tarball), pie);
    const notices = pie.path("~/prefix/lib/node_modules/@pie/pie/plugins/provider-openai/dist/NOTICES.md");
    expect(readFileSync(notices, "utf8")).toMatch(/## openai .*Apache License/s);
  });

  test("its git URL installs globally", async () => {
    await using pie = await installed();
    await expectToWork(`git+${pathToFileURL(await freshClone(pie)).href}`, pie);
  });
});
