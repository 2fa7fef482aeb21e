import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { scratch } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { updateJson } from "../src/json.ts";
import { tryLock } from "../src/lock.ts";
import { replace } from "../src/replace.ts";

const bundle = fileURLToPath(new URL("../dist/index.cjs", import.meta.url));
const inAnotherProcess = (code) =>
  spawn(process.execPath, ["-e", `const store = require(${JSON.stringify(bundle)}).default.services.store(); ${code}`]);

describe("replace", () => {
  test("writes through a link and keeps it a link", () => {
    using place = scratch({ real: "old" });
    symlinkSync("real", place.path("link"));
    replace(place.path("link"), "new");
    expect(lstatSync(place.path("link")).isSymbolicLink()).toBe(true);
    expect(place.read("real")).toBe("new");
  });

  test("a link to nothing gets its target made", () => {
    using place = scratch();
    symlinkSync("deep/real", place.path("link"));
    replace(place.path("link"), "new");
    expect(place.read("deep/real")).toBe("new");
  });

  test.each(["a much longer text", "x"])("a second hard link sees %j", (text) => {
    using place = scratch({ a: "old text" });
    linkSync(place.path("a"), place.path("b"));
    replace(place.path("a"), text);
    expect(place.read("b")).toBe(text);
  });

  test("keeps mode and owner, and leaves nothing behind", () => {
    using place = scratch({ run: "old" });
    if (process.getuid() === 0) chownSync(place.path("run"), 1234, 4321);
    chmodSync(place.path("run"), 0o2751);
    const { mode, uid, gid } = statSync(place.path("run"));
    replace(place.path("run"), "new");
    expect(statSync(place.path("run"))).toMatchObject({ mode, uid, gid });
    expect(readdirSync(place.cwd)).toEqual(["run"]);
  });

  test("refuses what is not a regular file", () => {
    using place = scratch({ "folder/file": "" });
    expect(() => replace(place.path("folder"), "x")).toThrow("not a regular file");
  });
});

describe("locks", () => {
  test("one holder at a time, by real path", () => {
    using place = scratch({ real: "" });
    symlinkSync("real", place.path("link"));
    const release = tryLock(place.path("real"));
    expect(tryLock(place.path("link"))).toBeUndefined();
    release();
    expect(readdirSync(place.cwd).sort()).toEqual(["link", "real"]);
    expect(tryLock(place.path("link"))).toBeTypeOf("function");
  });

  test("a killed holder's lock is free at once", async () => {
    using place = scratch();
    const path = place.path("file");
    const holder = inAnotherProcess(
      `store.tryLock(${JSON.stringify(path)}); console.log("held"); setInterval(() => {}, 1e3)`,
    );
    await once(holder.stdout, "data");
    expect(tryLock(path)).toBeUndefined();
    holder.kill("SIGKILL");
    await once(holder, "close");
    expect(tryLock(path)).toBeTypeOf("function");
  });
});

describe("updateJson", () => {
  test("ten processes each keep their key, half of them through a link", async () => {
    using place = scratch({ "real.json": "{}" });
    symlinkSync("real.json", place.path("link.json"));
    const writers = Array.from({ length: 10 }, (_, i) => {
      const path = JSON.stringify(place.path(i % 2 ? "link.json" : "real.json"));
      return once(
        inAnotherProcess(
          `(async () => { for (let n = 0; n < 5; n++) await store.updateJson(${path}, ["k${i}_" + n], n) })()`,
        ),
        "close",
      );
    });
    await Promise.all(writers);
    expect(Object.keys(JSON.parse(place.read("real.json")))).toHaveLength(50);
  });

  test("changes one key, and keeps comments, tabs and CRLF", async () => {
    using place = scratch({ "s.json": '\uFEFF{\r\n\t// mine\r\n\t"a": 1,\r\n\t"b": 2,\r\n}\r\n' });
    await updateJson(place.path("s.json"), ["b"], 3);
    expect(place.read("s.json")).toBe('{\r\n\t// mine\r\n\t"a": 1,\r\n\t"b": 3,\r\n}\r\n');
  });

  test("never writes over a file that does not parse", async () => {
    using place = scratch({ "s.json": '{\n  "a": 1\n' });
    await expect(updateJson(place.path("s.json"), ["b"], 3)).rejects.toThrow(/s\.json:3:1: close brace expected/);
    expect(place.read("s.json")).toBe('{\n  "a": 1\n');
  });

  test("a new file is private", async () => {
    using place = scratch();
    await updateJson(place.path("new/s.json"), ["a", "b"], 1);
    expect(JSON.parse(place.read("new/s.json"))).toEqual({ a: { b: 1 } });
    expect(statSync(place.path("new/s.json")).mode & 0o777).toBe(0o600);
  });
});
