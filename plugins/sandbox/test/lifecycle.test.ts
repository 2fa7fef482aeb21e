import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { call, harness, installed } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import shell from "../../shell/src/index.ts";
import { pidIn, processesIn, sleeper } from "../../shell/test/support.ts";
import sandbox from "../src/index.ts";
import { Box } from "../src/linux/box.ts";
import { confined, noBubblewrap } from "./support.ts";

/** Puts a bwrap first on PATH that fails while the file `~/broken` exists. */
function breakable(pie) {
  const real = String(execFileSync("sh", ["-c", "command -v bwrap"])).trim();
  const script = `#!/bin/sh\n[ -e ${pie.path("~/broken")} ] && echo 'no namespaces' >&2 && exit 1\nexec ${real} "$@"`;
  pie.write({ "~/bin/bwrap": script });
  chmodSync(pie.path("~/bin/bwrap"), 0o755);
  pie.kernel.env.PATH = `${pie.path("~/bin")}:${pie.env.PATH}`;
}

describe.skipIf(noBubblewrap)("where no sandbox can start", () => {
  test("pie says so once with the remedy, in its status and to the doctor, and commands run", async () => {
    await using pie = await confined({}, { files: { "~/broken": "" } });
    breakable(pie);
    for (const word of ["a", "b"]) expect((await pie.bash(`echo ${word}`)).text).toBe(`${word}\n`);
    const [reason, remedy] = [expect.stringContaining("no namespaces"), expect.stringContaining("user namespaces")];
    expect(pie.shown).toMatchObject([{ level: "warning", text: reason, hint: remedy }]);
    expect(await (await pie.kernel.service("sandbox")).status()).toEqual({ active: false, reason, remedy });
    expect(await sandbox.checks.sandbox.run(pie.kernel)).toEqual({ warning: reason, hint: remedy });
  });

  test("in a mode with no writable place, nothing runs that has not passed the gate", async () => {
    await using pie = await confined({ writable: [] }, { files: { "~/broken": "" } });
    breakable(pie);
    const exec = await pie.kernel.service("exec");
    await expect(exec.spawn({ program: "touch", args: ["marker"] })).rejects.toThrow(/^Not run: /);
    expect(readdirSync(pie.cwd)).toEqual([]);
  });

  test("nothing runs outside once there has been one", async () => {
    await using pie = await confined();
    breakable(pie);
    await pie.bash("true");
    pie.write({ "~/broken": "" });
    await pie.bash("kill -9 $PPID; sleep 5");
    expect((await pie.bash("touch marker")).text).toBe("Not run: the sandbox did not start. no namespaces");
    expect(readdirSync(pie.cwd)).toEqual([]);
  });
});

test("with no policy, nothing runs, inside or out", async () => {
  await using pie = await harness({ plugins: { shell, sandbox } });
  for (const tool of ["bash", "run_outside"]) {
    expect((await pie.call(tool, { command: "touch marker" })).text).toContain("pie install npm:@pie/permissions");
  }
  expect(readdirSync(pie.cwd)).toEqual([]);
});

describe.skipIf(noBubblewrap)("a sandbox", () => {
  test("is shared by conversations that are confined alike, and only by those", async () => {
    let reader;
    await using pie = await confined((conversation) => (conversation === reader ? { writable: [] } : {}));
    reader = pie.kernel.open();
    const [command, other] = ["readlink /proc/self/ns/mnt; touch marker", pie.kernel.open()];
    const first = await pie.bash(command);
    expect((await reader.call("bash", { command })).isError).toBe(true);
    expect((await other.call("bash", { command })).content).toEqual(first.content);
  });

  test("holds what any plugin starts, and cannot be left by an argument to bash", async () => {
    await using pie = await confined();
    const child = await (await pie.kernel.service("exec")).spawn({ program: "touch", args: [pie.path("~/marker")] });
    expect((await child.exited).code).toBe(1);
    await pie.bash("touch ~/marker", { unconfined: true });
    expect(existsSync(pie.path("~/marker"))).toBe(false);
  });

  test("carries streams whole, and one that nobody reads holds up no other", async () => {
    await using pie = await confined();
    const exec = await pie.kernel.service("exec");
    const unread = await exec.spawn({ program: "yes" });
    const child = await exec.spawn({ program: "cat", pipeInput: true });
    const bytes = Buffer.alloc(20_000_000, "0123456789€");
    child.stdin.end(bytes);
    expect((await buffer(child.stdout)).equals(bytes)).toBe(true);
    expect(unread.stdout.readableLength).toBeLessThan(1_000_000);
  });

  test("is ended on request with its jobs and daemons, and another follows", async () => {
    await using pie = await confined();
    const { endAll } = await pie.kernel.service("sandbox");
    expect(await endAll()).toBe(false);
    await pie.bash(`setsid env -i ${sleeper("pid")} > /dev/null 2>&1 & sleep 60`, { background: true });
    await pidIn(pie, "pid");
    expect(await endAll()).toBe(true);
    await expect.poll(() => processesIn(pie.cwd)).toEqual([]);
    expect((await pie.bash("echo again")).text).toBe("again\n");
  });

  test("that a command ends is replaced", async () => {
    await using pie = await confined();
    expect((await pie.bash("kill -9 $PPID; sleep 5")).text).toBe("[Killed by SIGKILL]");
    expect((await pie.bash("touch ~/marker")).text).toContain("Read-only");
  });

  test("that a command freezes can still be stopped", async () => {
    await using pie = await confined();
    const running = pie.bash(`sleep 0.1; kill -STOP $PPID; ${sleeper("pid")}`, { timeout: 1 });
    await pidIn(pie, "pid");
    expect((await running).details.timedOut).toBe(true);
    await expect.poll(() => processesIn(pie.cwd)).toEqual([]);
  });

  test("leaves no placeholder or process when pie is killed", async () => {
    await using pie = await installed({
      replies: [call("bash", { command: `setsid env -i ${sleeper("pid")}; sleep 60` })],
    });
    const { child } = pie.start(["-p", "go"]);
    child.stdin.end();
    await pidIn(pie, "pid");
    expect(readdirSync(pie.cwd)).toContain(".pie");
    child.kill("SIGKILL");
    await expect.poll(() => [readdirSync(pie.cwd), processesIn(pie.cwd)]).toEqual([["pid"], []]);
  });
});

const frame = (message, length) => {
  const [header, body] = [Buffer.alloc(9), Buffer.from(JSON.stringify(message))];
  header.writeUInt32BE(length ?? body.length, 5);
  return Buffer.concat([header, body]);
};

test.each([
  ["no message", frame(null)],
  ["broken JSON", frame({ type: "started" }, 3)],
  ["an endless frame", frame({}, 2 ** 31)],
  ["ports that are no list", frame({ type: "listening", ports: 1 })],
  ["a lane of pie's", frame({ type: "connect", lane: 1, port: 1 })],
])("an agent that sends %s ends its sandbox, and not pie", async (_, bytes) => {
  const socket = new PassThrough();
  const bwrap = Object.assign(new PassThrough(), { stdio: [0, 1, 2, socket], kill: () => bwrap.emit("close") });
  const box = new Box(bwrap);
  socket.write(bytes);
  await box.ended;
  expect(box.alive).toBe(false);
});
