import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import files from "../../files/src/index.ts";
import store from "../../store/src/index.ts";
import sandbox from "../src/index.ts";
import { confined, noBubblewrap } from "./support.ts";

const GIT = { readOnly: [".git/hooks", ".git/config", ".pie"] };
const git = (pie, ...args) => String(execFileSync("git", args, { cwd: pie.cwd, env: pie.env }));

describe.skipIf(noBubblewrap)("writing", () => {
  test("outside the workspace fails, and the model is given the call that runs it outside", async () => {
    await using pie = await confined();
    const { text, isError } = await pie.bash('touch here "$HOME/marker"');
    expect([isError, existsSync(pie.path("here")), existsSync(pie.path("~/marker"))]).toEqual([true, true, false]);
    const { name, args } = JSON.parse(/use_tool (\{.*\})/.exec(text)[1]);
    expect(await pie.call(name, args)).toMatchObject({ isError: false });
    expect(existsSync(pie.path("~/marker"))).toBe(true);
  });

  test("with no writable place, only the temporary folder can change, and no way out is offered", async () => {
    await using pie = await confined({ writable: [] }, { files: { kept: "seen\n" } });
    const { text } = await pie.bash('cat kept > "$TMPDIR/copy"; cat /tmp/copy; touch marker');
    expect(text).toMatch(/^seen\n.*Read-only.*only to \$TMPDIR in this mode\.]$/s);
  });

  test("in the home folder, the model is told that it is too wide", async () => {
    await using pie = await confined({ writable: [] });
    pie.kernel.env.HOME = pie.cwd;
    expect((await pie.bash("touch f")).text).toContain("The home folder is too wide to be a workspace");
  });

  test("an ordinary failure is not blamed on the sandbox", async () => {
    await using pie = await confined();
    expect((await pie.bash("cat /tmp/none-such")).text).not.toContain("Sandbox");
  });

  test("a command has no capability with which to undo a mount", async () => {
    await using pie = await confined({ readOnly: ["kept"] }, { files: { "kept/file": "" } });
    const undo = "umount kept; mount -o remount,rw,bind kept; touch kept/marker";
    const { text } = await pie.bash(
      `grep -E 'CapEff|CapBnd|NoNew' /proc/self/status; ${undo}; unshare -rm sh -c '${undo}'`,
    );
    expect(text).toMatch(/CapEff:\s0+\nCapBnd:\s0+\nNoNewPrivs:\s1/);
    expect(readdirSync(pie.path("kept"))).toEqual(["file"]);
  });
});

describe.skipIf(noBubblewrap)("a read-only place", () => {
  test.each([
    "mv .git moved",
    "rm -rf .git/hooks; mkdir .git/hooks; touch .git/hooks/marker",
    "echo ../other > .git/commondir",
    "rm .git/commondir; ln -s ../other .git/commondir",
    "ln .git/config link && echo marker >> link",
    "git config core.fsmonitor marker",
    "rmdir .pie; touch .pie/settings.json",
  ])("withstands %j", async (command) => {
    await using pie = await confined(GIT);
    git(pie, "init", "-q", "--template=");
    const before = [readdirSync(pie.path(".git")), pie.read(".git/config")];
    expect((await pie.bash(command)).isError).toBe(true);
    expect(git(pie, "status", "--short")).toBe("");
    await pie.kernel.close();
    expect([readdirSync(pie.path(".git")), pie.read(".git/config")]).toEqual(before);
    expect(readdirSync(pie.cwd)).toEqual([".git"]);
  });

  test("that is missing stays shut for one pie when another leaves, and the last clears up", async () => {
    await using pie = await confined({ readOnly: ["two words"] });
    await using other = await confined({
      writable: [`../../${basename(dirname(pie.cwd))}/work`],
      readOnly: [`../../${basename(dirname(pie.cwd))}/work/two words`],
    });
    await other.bash("true");
    await pie.bash("until [ -e go ]; do sleep 0.01; done; mkdir -p 'two words/marker'", { background: true });
    await other.kernel.close();
    pie.write({ go: "" });
    expect((await pie.call("job", { action: "wait", id: 1 })).text).toContain("Read-only");
    await pie.kernel.close();
    expect(readdirSync(pie.cwd)).toEqual(["go"]);
  });

  test("keeps what the user has put there since, and an empty folder of their own", async () => {
    await using pie = await confined({ readOnly: [".pie", "own"] });
    mkdirSync(pie.path("own"));
    await pie.bash("true");
    pie.write({ ".pie/settings.json": "{}" });
    await pie.kernel.close();
    expect([pie.read(".pie/settings.json"), existsSync(pie.path("own"))]).toEqual(["{}", true]);
  });

  test("holds after it has been replaced from outside", async () => {
    await using pie = await confined(GIT);
    git(pie, "init", "-q");
    for (const name of ["a", "b", "c"]) {
      expect((await pie.bash("echo marker >> .git/config")).isError).toBe(true);
      git(pie, "config", "user.name", name);
      git(pie, "config", "user.email", name);
    }
    expect(pie.read(".git/config")).not.toContain("marker");
  });
});

describe.skipIf(noBubblewrap)("secrets", () => {
  test("hidden places hold nothing, also once their folder is renamed, and the model is told", async () => {
    const secrets = { "~/.ssh/key": "FAKE", "~/.netrc": "FAKE", "app/.env": "FAKE" };
    await using pie = await confined({ hidden: ["~/.ssh", "~/.netrc", "app/.env", "~/.none"] }, { files: secrets });
    const { text } = await pie.bash("mv app b; cat ~/.netrc */.env /proc/1/root$HOME/.ssh/key ~/.ssh/key");
    expect(text).not.toContain("FAKE");
    expect(text).toContain(`${pie.path("~/.ssh")} is hidden`);
    pie.write({ "~/new": "FAKE" });
    renameSync(pie.path("~/new"), pie.path("~/.netrc"));
    expect((await pie.bash("cat ~/.netrc")).text).toBe("[No output]");
  });

  test("a tool keeps its settings and loses its tokens", async () => {
    const settings = {
      "~/.npmrc": "registry=https://me:FAKE@npm.test/\r\n//npm.test/:_authToken=FAKE\r\n_auth = FAKE\r\n",
      "~/.cargo/config.toml": '[registries.own]\nindex = "sparse+https://crates.test/"\ntoken = "FAKE"\n',
      "~/.yarnrc": 'registry "https://yarn.test"\n"//yarn.test/:_authToken" "FAKE"\n',
      "~/.m2/settings.xml": "<settings><servers>\n<server>FAKE</server></servers><url>https://m2.test</url></settings>",
    };
    const env = { NPM_TOKEN: "FAKE", PIP_INDEX_URL: "https://me:FAKE@pip.test/simple" };
    await using pie = await confined({ hidden: Object.keys(settings) }, { files: settings, env });
    const { text } = await pie.bash("cat ~/.npmrc $CARGO_HOME/config.toml ~/.yarnrc ~/.m2/*; cat /proc/*/environ");
    for (const name of ["npm", "crates", "yarn", "m2", "pip"]) expect(text).toContain(`https://${name}.test`);
    expect(text).not.toContain("FAKE");
  });
});

describe.skipIf(noBubblewrap)("the temporary folder", () => {
  test("is the same to commands and file tools, and is not the machine's", async () => {
    await using pie = await confined({}, { plugins: { files, store } });
    const name = `/tmp/${basename(dirname(pie.cwd))}-marker`;
    await pie.call("write", { path: name, content: "one\n" });
    expect((await pie.bash(`cat ${name}; echo two > ${name}`)).text).toBe("one\n");
    expect((await pie.call("read", { path: name })).text).toContain("two");
    expect(existsSync(name)).toBe(false);
    const made = (await pie.bash("f=$(mktemp); echo three > $f; printf $f")).text;
    expect(pie.read(made)).toBe("three\n");
  });

  test("lacks the machine's own files, which file tools still read, and says so", async () => {
    await using pie = await confined({}, { plugins: { files, store }, files: { "../log": "theirs" } });
    expect((await pie.bash(`cat ${pie.path("../log")}`)).text).toMatch(/log is hidden from commands/);
    expect((await pie.call("read", { path: pie.path("../log") })).text).toContain("theirs");
  });

  test("says so too when a pipe hides the failure", async () => {
    await using pie = await confined({}, { files: { "../log": "theirs" } });
    expect((await pie.bash(`cat ${pie.path("../log")} | head`)).text).toMatch(/log is hidden from commands/);
  });

  test("is named by its real path to a command that missed it outside", async () => {
    await using pie = await confined();
    const name = `/tmp/${basename(dirname(pie.cwd))}-message`;
    await pie.bash(`echo one > ${name}`);
    const { text } = await pie.call("run_outside", { command: `cat ${name}; true` });
    expect(pie.read(/ is (\/\S+)]$/.exec(text)[1])).toBe("one\n");
  });

  test("lets later commands read long output, but not put a link where pie writes it", async () => {
    await using pie = await confined();
    const { spillPath } = (await pie.bash("seq 20000")).details;
    const { text } = await pie.bash(`tail -1 ${spillPath}; ln -s ~/marker ${dirname(spillPath)}/2.txt`);
    expect(text).toMatch(/^20000\n.*Read-only/);
  });

  test("cannot lead the next sandbox's mounts astray", async () => {
    let writable = [""];
    await using pie = await confined(() => ({ writable }));
    await using other = await confined();
    const top = dirname(other.cwd);
    await pie.bash(`ln -s /oldroot$HOME ${top}`);
    writable = ["", `../../${basename(top)}/work`];
    expect((await pie.bash(`touch ${other.cwd}/marker`)).isError).toBe(false);
    expect([readdirSync(other.cwd), readdirSync(pie.path("~/"))]).toEqual([["marker"], [".pie"]]);
  });

  test("is removed at the end, without following links", async () => {
    await using pie = await confined({}, { files: { "~/kept/file": "" } });
    await pie.bash("ln -s ~/kept /tmp/link; mkdir -p /tmp/a/b; chmod 500 /tmp/a");
    await pie.kernel.close();
    expect([readdirSync(pie.env.TMPDIR), readdirSync(pie.path("~/kept"))]).toEqual([[], ["file"]]);
  });
});

test.skipIf(noBubblewrap)(
  "a toolchain on PATH works from under /tmp, and no bwrap is taken from the workspace",
  async () => {
    await using tools = await confined({}, { files: { "bin/tool": "#!/bin/sh\ncat ${0%/*}/../lib", lib: "works" } });
    chmodSync(tools.path("bin/tool"), 0o755);
    await using pie = await confined();
    symlinkSync("/bin/false", pie.path("bwrap"));
    pie.kernel.env.PATH = `${pie.cwd}:${tools.path("bin")}:${pie.env.PATH}`;
    expect((await pie.bash("tool; touch ~/marker")).text).toMatch(/^works.*Read-only/);
  },
);

test("run_outside costs at most 70 bytes of prompt, and is a write to anywhere", () => {
  const { description, direct } = sandbox.tools.run_outside;
  expect([direct, `\\nrun_outside: ${description}`.length <= 70]).toEqual([undefined, true]);
  expect(sandbox.tools.run_outside.effectsOf({ command: "x" })).toEqual([
    { kind: "exec", target: "x" },
    { kind: "write", target: "/" },
  ]);
});
