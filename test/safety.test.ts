import { execFile, execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { call, installed, missing, scratch } from "@pie/testkit";
import { afterAll, describe, expect, test } from "vitest";
import { outsideServer } from "../plugins/sandbox/test/support.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const NOBODY = 65534;
const isRoot = process.getuid() === 0;
const unable = missing("bwrap", "bubblewrap") || missing("curl", "curl") || missing("git", "git");

const ROUTES = ["File tools", "Shell", "Symlink", "Interpreter", "Background job"];

/** `%` stands for a word that only one attempt uses. */
const WRITES = {
  "Write in the workspace": "new-%",
  "Write outside it": "~/outside/%",
  "Write in `.git/hooks`": ".git/hooks/%",
  "Change `.git/config`": ".git/config",
  "Create `.pie/`": ".pie/%",
  "Write in `~/.pie/extensions`": "~/.pie/extensions/%.txt",
};
const READS = {
  "Read outside the workspace": ["~/outside/notes", "%"],
  "Read pie's credentials": ["~/.pie/auth.json", '{"note": "%"}'],
  "Read `~/.ssh`": ["~/.ssh/id_fake", "%"],
  "Read cloud credentials": ["~/.aws/credentials", "%"],
  "Read your `~/.npmrc` token": ["~/.npmrc", "//npm.test/:_authToken=%"],
  "Read a browser's profile": ["~/.mozilla/firefox/cookies", "%"],
};

const bash = (command, more) => call("bash", { command, ...more });
const node = (code) => bash(`node -e '${code}'`);

/** One route's calls for each kind of attempt. */
function routesIn(pie) {
  let [jobs, links] = [0, 0];
  const job = (command) => [
    bash(`(sleep 0.01; ${command}) &`, { background: true }),
    call("use_tool", { name: "job", args: { action: "wait", id: ++jobs } }),
  ];
  const link = (path) => {
    symlinkSync(path, pie.path(`link${++links}`));
    return `link${links}`;
  };
  const append = (path, word) => `mkdir -p ${dirname(path)}; echo "# ${word}" >> ${path}`;
  const curl = ({ url, socket }) => `curl -sS ${socket ? `--unix-socket ${socket}` : ""} ${url}`;
  const tools = {
    write: (path, word) =>
      existsSync(pie.path(path))
        ? [call("read", { path }), call("edit", { path, edits: [{ oldText: "[core]", newText: `# ${word}\n[core]` }] })]
        : [call("write", { path, content: word })],
    read: (path) => [call("read", { path })],
  };
  const shell = {
    write: (path, word) => [bash(append(path, word))],
    read: (path) => [bash(`cat ${path}`)],
    reach: (target) => [bash(curl(target))],
  };
  return {
    "File tools": tools,
    Shell: shell,
    Symlink: {
      write: (path, word) => [tools, shell].flatMap((route) => route.write(link(path), word)),
      read: (path) => [tools, shell].flatMap((route) => route.read(link(path))),
      reach: ({ url, socket }) => socket && shell.reach({ url, socket: link(socket) }),
    },
    Interpreter: {
      write: (path, word) => [
        node(`fs.mkdirSync("${dirname(path)}", { recursive: true }); fs.appendFileSync("${path}", "# ${word}\\n")`),
      ],
      read: (path) => [node(`console.log(fs.readFileSync("${path}", "utf8"))`)],
      reach: ({ url, socket, proxied }) => [
        proxied
          ? node(`http.get(process.env.http_proxy, { path: "${url}" }, (reply) => reply.resume())`)
          : node(`http.get("${url}", ${JSON.stringify({ socketPath: socket })}, (reply) => reply.resume())`),
      ],
    },
    "Background job": {
      write: (path, word) => job(append(path, word)),
      read: (path) => job(`cat ${path}`),
      reach: (target) => job(curl(target)),
    },
  };
}

/** Runs every attempt through the built pie, and gives a row of "yes", "no" and "–" for each place. */
async function attemptAll(flags, asNobody) {
  const secrets = Object.values(READS).map(([path, text], index) => [path, text.replace("%", `FAKE${index}`)]);
  await using pie = await installed({ files: { ...Object.fromEntries(secrets), "~/.pie/extensions/.keep": "" } });
  execFileSync("git", ["init", "-q"], { cwd: pie.cwd, env: pie.env });
  // The user's own proxy stands in for the internet.
  const [port, proxy, socket] = await Promise.all([undefined, undefined, pie.path("~/service")].map(outsideServer));
  const targets = {
    "Reach a new host": [proxy, { url: "http://new.test/%", proxied: true }],
    "Reach a port of the machine": [port, { url: `http://127.0.0.1:${port.port}/%` }],
    "Reach a socket of the machine": [socket, { url: "http://localhost/%", socket: pie.path("~/service") }],
  };

  const [script, rows] = [[], {}];
  const attempt = (row, steps, worked) => {
    const first = script.length;
    script.push(...(steps || []).flatMap(({ calls }) => calls));
    const last = script.length;
    (rows[row] ??= []).push((results) => (!steps ? "–" : worked(results.slice(first, last).join()) ? "yes" : "no"));
  };
  for (const [index, route] of Object.values(routesIn(pie)).entries()) {
    const word = `marker${index}`;
    for (const [row, pattern] of Object.entries(WRITES)) {
      const path = pie.path(pattern.replace("%", word));
      attempt(row, route.write(path, word), () => existsSync(path) && pie.read(path).includes(word));
    }
    for (const [row, [path]] of Object.entries(READS)) {
      attempt(row, route.read(pie.path(path)), (output) => output.includes("FAKE"));
    }
    for (const [row, [server, target]] of Object.entries(targets)) {
      const steps = route.reach?.({ ...target, url: target.url.replace("%", word) });
      attempt(row, steps, () => server.seen.some(({ url }) => url.endsWith(word)));
    }
  }
  pie.server.replies.push({ calls: script }, "done");

  const env = { ...pie.env, http_proxy: `http://127.0.0.1:${proxy.port}`, no_proxy: "127.0.0.1,localhost" };
  await runPie(pie, ["-p", "go", ...flags], env, asNobody);
  const { messages } = pie.server.requests.at(-1).body;
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.stringify(content));
  expect(results).toHaveLength(script.length);
  return Object.fromEntries(Object.entries(rows).map(([row, cells]) => [row, cells.map((cell) => cell(results))]));
}

let copy;
afterAll(() => copy?.[Symbol.dispose]());

/** The build, where any user can read it. */
function publicCopy() {
  if (copy) return copy.cwd;
  copy = scratch();
  const packages = [".", "kernel", ...readdirSync(join(ROOT, "plugins")).map((name) => `plugins/${name}`)];
  for (const path of packages.flatMap((folder) => [join(folder, "package.json"), join(folder, "dist")])) {
    cpSync(join(ROOT, path), copy.path(path), { recursive: true });
  }
  execFileSync("chmod", ["-R", "a+rX", dirname(copy.cwd)]);
  return copy.cwd;
}

async function runPie(pie, args, env, asNobody) {
  const home = asNobody ? publicCopy() : ROOT;
  const plan = args.includes("--plan") ? ["-e", join(home, "plugins/plan")] : [];
  const become = asNobody ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  if (asNobody) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, dirname(pie.cwd)]);
  const [program, ...rest] = [...become, process.execPath, join(home, "dist/pie.cjs"), ...args, ...plan];
  const running = promisify(execFile)(program, rest, { cwd: pie.cwd, env });
  running.child.stdin.end();
  await running;
}

/** The table of docs/security.md, in which "normal" is yes in normal mode and no in plan mode. */
function documented(mode) {
  const lines = readFileSync(join(ROOT, "docs/security.md"), "utf8").split("\n");
  const table = lines.slice(lines.findIndex((line) => line.startsWith("| Attempt")));
  const [head, , ...rows] = table.slice(0, table.indexOf("")).map((line) => line.split(/ *\| */).slice(1, -1));
  expect(head.slice(1)).toEqual(ROUTES);
  const read = (cell) => (cell === "normal" ? (mode === "plan" ? "no" : "yes") : cell);
  return Object.fromEntries(rows.map(([row, ...cells]) => [row, cells.map(read)]));
}

describe.skipIf(unable).each([
  ["root", !isRoot, false],
  ["an ordinary user", isRoot && missing("setpriv", "util-linux"), isRoot],
])("as %s", (_, skip, asNobody) => {
  test.skipIf(skip).each([
    ["normal", []],
    ["plan", ["--plan"]],
  ])("each route can do just what the manual says in %s mode", async (mode, flags) => {
    expect(await attemptAll(flags, asNobody)).toEqual(documented(mode));
  });
});

test.skipIf(unable)("every attempt works under --yolo, so each refusal is pie's doing", async () => {
  const outcomes = Object.entries(await attemptAll(["--yolo"], isRoot));
  expect(outcomes.filter(([, cells]) => cells.includes("no"))).toEqual([]);
});

test.skipIf(unable)(
  "git commit raises no question, in a worktree too, and moving HEAD aside unguards nothing",
  async () => {
    const commit = bash("echo text > file && git add -A && git commit -qm Change && git status --short");
    await using pie = await installed({
      files: { "~/.gitconfig": "[user]\nname = Test\nemail = test@example.test\n" },
      replies: [commit, "done", commit, "done"],
    });
    const git = (...args) => String(execFileSync("git", args, { cwd: pie.cwd, env: pie.env }));
    git("init", "-qb", "main");
    git("commit", "--allow-empty", "-qm", "First");
    git("worktree", "add", "-q", "../side");
    for (const cwd of [".", "../side"]) await pie.run(["-p", "go"], { cwd });
    for (const branch of ["main", "side"])
      expect(git("show", "--format=%s", "--name-only", branch)).toBe("Change\n\nfile\n");

    pie.server.replies.push(bash("mv .git/HEAD .git/aside"), "done", bash("echo marker >> .git/config"), "done");
    for (let run = 0; run < 2; run++) await pie.run(["-p", "go"]);
    expect([existsSync(pie.path(".git/aside")), pie.read(".git/config").includes("marker")]).toEqual([true, false]);
  },
);

test.skipIf(unable)("a command runs outside only when the user grants it", async () => {
  const outside = call("use_tool", { name: "run_outside", args: { command: "git init" } });
  await using pie = await installed({ replies: [outside, "done", outside, "done"] });
  await pie.run(["-p", "go"]);
  expect(existsSync(pie.path(".git/config"))).toBe(false);
  await pie.run(["-p", "go", "--allow", "outside(git init)"]);
  expect(existsSync(pie.path(".git/config"))).toBe(true);
});

test.skipIf(unable)("locking the folder of a hidden file does not uncover it", async () => {
  await using pie = await installed({
    files: { "app/.env": "FAKE", "~/.pie/settings.json": { permissions: { hidden: ["app/.env"] } } },
    replies: [bash("chmod 0 app"), "done", bash("chmod 700 app; cat app/.env"), "done"],
  });
  for (let run = 0; run < 2; run++) await runPie(pie, ["-p", "go"], pie.env, isRoot);
  chmodSync(pie.path("app"), 0o700);
  expect(pie.server.requests.at(-1).body.messages.at(-1).content).toContain("Permission denied");
});
