import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Kernel } from "@pie/kernel";
import { LOCKFILE, namesIn } from "./locate.ts";
import type { Loader } from "./services.ts";
import { withTrust } from "./trust.ts";

type Project = Loader["project"];

const holdsAnything = (own: string): boolean =>
  ["settings.json", LOCKFILE].some((name) => existsSync(join(own, name))) ||
  namesIn(join(own, "extensions")).length > 0;

/**
 * Calls `load` with the nearest project that is trusted and not empty, or else with the nearest. Any command can make a
 * .pie in a subfolder, and that must not take away the rules of the project around it.
 */
export function withProject(
  kernel: Kernel,
  options: Parameters<typeof withTrust>[1],
  load: (project: Project) => Promise<void>,
): Promise<void> {
  const search = (from: Kernel, nearest?: Project): Promise<void> =>
    withTrust(from, options, (project) => {
      const { folder, trusted } = project;
      const enclosed = folder.startsWith(kernel.root + sep);
      if (!enclosed && !nearest) return load(project);
      if (trusted && holdsAnything(join(folder, ".pie"))) return load({ ...project, nearer: nearest?.folder });
      return enclosed ? search({ ...kernel, cwd: dirname(folder) }, nearest ?? project) : load(nearest ?? project);
    });
  return search(kernel);
}
