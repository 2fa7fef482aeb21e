import { homedir } from "node:os";
import { dirname } from "node:path";
import type { Pie, Surroundings } from "@pie/kernel";
import type {} from "@pie/store";
import { isWithin } from "./paths.ts";

/** Where pie runs, by real paths. It is fixed for the life of the process. */
export interface Site extends Surroundings {
  userHome: string;
  /** The project's folder, from which relative rules start. */
  top: string;
  /** The same, unless it is too wide to hand over: the user's home, or the root of the file system. */
  workspace?: string;
  real: (path: string) => string;
}

export async function findSite(pie: Pie): Promise<Site> {
  const { realPath: real } = await pie.service("store");
  const userHome = real(pie.env.HOME || pie.env.USERPROFILE || homedir());
  const [cwd, root] = [real(pie.cwd), real(pie.root)];
  // A repository of dotfiles does not make the whole home the workspace of every folder in it.
  const top = isWithin(userHome, root) && isWithin(cwd, userHome) ? cwd : dirname(root) === root ? cwd : root;
  const workspace = top === userHome || dirname(top) === top ? undefined : top;
  return { cwd, root, home: real(pie.home), env: pie.env, userHome, top, workspace, real };
}
