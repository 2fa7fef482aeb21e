import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, type Pie, PieError } from "@pie/kernel";
import type {} from "@pie/store";
import { folderFor } from "./folder.ts";

export async function checkFolder(pie: Pie): Promise<string> {
  const own = folderFor(pie);
  const folder = existsSync(own) ? own : dirname(own);
  const probe = join(folder, `.doctor-${process.pid}`);
  try {
    (await pie.service("store")).replace(probe, "\n", 0o600);
    rmSync(probe);
    return folder;
  } catch (cause) {
    const hint = "Make it a folder that you can write to, or set PIE_HOME.";
    throw new PieError("not_saved", `Cannot write to ${folder}: ${messageOf(cause)}`, { cause, hint });
  }
}
