import { chmodSync } from "node:fs";
import { missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { withShell } from "./support.ts";

test.each([
  [{}, ""],
  [{ program: "/bin/bash" }, ""],
  [{ program: "zsh" }, "The bash tool runs commands in zsh; use its syntax."],
  [{ program: "C:\\Tools\\PWSH.EXE" }, "The bash tool runs commands in PowerShell; use its syntax."],
])("with %j the prompt says %j", async (shellSettings, system) => {
  await using pie = await withShell({ shellSettings, replies: ["ok"] });
  await pie.prompt("hi");
  expect(pie.requests[0].system).toBe(system);
});

test("the chosen shell runs the command", async () => {
  await using pie = await withShell({ shellSettings: { program: "sh" } });
  expect((await pie.bash("echo $0")).text).toMatch(/\/sh\n$/);
});

test("a shell that is not there is named, with the setting", async () => {
  await using pie = await withShell({ shellSettings: { program: "no-such-shell" } });
  expect((await pie.bash("true")).text).toMatch(/no-such-shell was not found.*shell\.program/);
});

test("a project cannot supply the shell through a relative PATH", async () => {
  await using pie = await withShell({ files: { bash: "#!/bin/sh\necho planted" }, env: { PATH: ".:" } });
  chmodSync(pie.path("bash"), 0o755);
  expect((await pie.bash("echo real")).text).toBe("real\n");
});

test("cmd refuses several lines rather than drop all but the first", async () => {
  await using pie = await withShell({ files: { cmd: "" }, shellSettings: { program: "./cmd" } });
  chmodSync(pie.path("cmd"), 0o755);
  expect((await pie.bash("echo a\necho b")).text).toContain("only one line");
});

describe.skipIf(missing("pwsh", "powershell"))("PowerShell", () => {
  test.each([
    [`$a = 'it''s'\nWrite-Output "$a \`"so\`" C:\\dir\\" '€ 漢 😀' # note`, `it's "so" C:\\dir\\\n€ 漢 😀\n`, 0],
    ["[pscustomobject]@{ Name = 'pie' }", /Name\n-+\npie/, 0],
    ["exit 7", "[Exit code 7]", 7],
    ["sh -c 'echo bad >&2; exit 3'", "bad\n[Exit code 3]", 3],
    ["sh -c 'exit 3'; 'recovered'", "recovered\n", 0],
    ["Get-Item nowhere", /Cannot find path/, 1],
    ["Read-Host name", /NonInteractive/, 1],
    ["'ran'; if (", /^At line:1.*Missing condition/s, 1],
    ["[pscustomobject]@{ Name = 'pie' }; sh -c 'exit 3'", /Name\n-+\npie/, 3],
    ['"‘curly’ ‚quotes‛"', "‘curly’ ‚quotes‛\n", 0],
    ["throw 'broken'", /broken/, 1],
  ])("%j", async (command, output, exitCode) => {
    const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
    await using pie = await withShell({ shellSettings: { program: "pwsh" }, env });
    const { text, details } = await pie.bash(command);
    expect(text).toMatch(output);
    expect(details.exitCode).toBe(exitCode);
  });
});
