import { posix } from "node:path";
import { fitsKernel, KERNEL_VERSION } from "@pie/kernel/node";
import { error, type Finding } from "./finding.ts";
import { defectOf, resourcesOf } from "./manifest.ts";
import type { Package, PackageJson } from "./package.ts";

const FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] as const;

/** Checks what package.json says, without running anything. */
export async function checkPackage(pack: Package): Promise<Finding[]> {
  const { folder, json, entry } = pack;
  const { kernel, main } = json.pie ?? {};
  const [resources, code] = [resourcesOf(pack), main ? [main] : []];
  // A bundle that can be built is checked against its source instead.
  const defects = [...resources, ...(entry ? [] : code)].flatMap((path) => defectOf(folder, path) ?? []);
  const found = defects.map((defect) => error("bad_path", defect));
  if (!entry && !main && resources.length === 0)
    found.push(error("empty_plugin", "It has no src/index.ts, and no skills, prompts or themes."));
  for (const path of [...resources, ...code].filter((path) => !isPacked(path, json)))
    found.push(error("not_packed", `${path} would not be published.`, 'Add it to "files" in package.json.'));
  if (!(await fitsKernel(kernel)))
    found.push(error("wrong_kernel", `It needs kernel ${kernel}, and this pie has ${KERNEL_VERSION}.`));
  return [...found, ...fetchedFromScope(json)];
}

/** A pattern in `files` gets the benefit of the doubt. */
function isPacked(path: string, { files }: PackageJson): boolean {
  const wanted = posix.join("/", path, "/");
  const overlaps = (listed: string): boolean => wanted.startsWith(listed) || listed.startsWith(wanted);
  return !Array.isArray(files) || files.some((file) => /[*?[{]/.test(file) || overlaps(posix.join("/", file, "/")));
}

/** Anyone could publish under @pie on the public registry, so nothing may make npm look there. */
function fetchedFromScope(json: PackageJson): Finding[] {
  return FIELDS.flatMap((field) =>
    Object.entries(json[field] ?? {}).flatMap(([name, spec]) => {
      const own = /^(?:npm:)?@pie\/([^@]+)/.exec(spec.startsWith("npm:") ? spec : name)?.[1];
      const isLocal = field === "devDependencies" && /^(file:|link:|workspace:|\.)/.test(spec);
      const isOptional = field === "peerDependencies" && json.peerDependenciesMeta?.[name]?.optional;
      if (!own || isLocal || isOptional) return [];
      const message = `${field} has @pie/${own}, and the @pie scope on the public registry is not pie's.`;
      const hint =
        field === "peerDependencies"
          ? 'Mark it optional in "peerDependenciesMeta".'
          : `Remove it. For its types, run: pie plugin vendor ${own}`;
      return [error("fetches_pie", message, hint)];
    }),
  );
}
