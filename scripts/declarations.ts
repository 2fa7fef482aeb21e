import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

/** Puts each package's type declarations in its `dist/types`. Type errors are for `npm run typecheck` to report. */
export function writeDeclarations(root: string, folders: string[]): void {
  const out = mkdtempSync(join(tmpdir(), "pie-types-"));
  try {
    const options = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", out];
    spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", ...options], { cwd: root });
    for (const folder of folders) {
      cpSync(join(out, relative(root, folder), "src"), join(folder, "dist/types"), { recursive: true });
      // The bundles are CommonJS, so TypeScript must read their types as that too.
      writeFileSync(join(folder, "dist/types/package.json"), '{ "type": "commonjs" }\n');
    }
  } finally {
    rmSync(out, { recursive: true });
  }
}
