import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Contents by path, from the working folder. `~/` is the user's home, and an object is written as JSON. */
export type Files = Record<string, string | Uint8Array | object>;

/** A throwaway user: a home, a working folder, and an environment that holds nothing of the real one but PATH. */
export interface Scratch extends Disposable {
  cwd: string;
  /** pie's own folder, `~/.pie`. */
  home: string;
  env: Record<string, string>;
  path: (name: string) => string;
  read: (name: string) => string;
  write: (files: Files) => void;
}

export function scratch(files: Files = {}): Scratch {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pie-test-")));
  const [cwd, user, temp] = [join(root, "work"), join(root, "user"), join(root, "tmp")] as const;
  for (const folder of [cwd, user, temp]) mkdirSync(folder);
  const path = (name: string): string => (name.startsWith("~/") ? join(user, name.slice(2)) : resolve(cwd, name));
  const write = (written: Files): void => {
    for (const [name, content] of Object.entries(written)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      const raw = typeof content === "string" || content instanceof Uint8Array;
      writeFileSync(path(name), raw ? content : JSON.stringify(content, null, 2));
    }
  };
  write(files);
  return {
    cwd,
    home: join(user, ".pie"),
    env: { PATH: process.env.PATH ?? "", HOME: user, USERPROFILE: user, TMPDIR: temp, LANG: "C.UTF-8" },
    path,
    read: (name) => readFileSync(path(name), "utf8"),
    write,
    [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }),
  };
}
