import { existsSync, readdirSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { messageOf, type Pie } from "@pie/kernel";
import { readText } from "@pie/kernel/node";

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const MAX_CHARS = 100_000;

/** A prompt section for the user's own instructions, then for each folder's from the project root down. */
export function instructions({ home, root, cwd, show }: Pie): Record<string, string> {
  const steps = relative(root, cwd).split(sep).filter(Boolean);
  const folders = [home, root, ...steps.map((_, depth) => join(root, ...steps.slice(0, depth + 1)))];
  const sections: Record<string, string> = {};
  for (const folder of folders) {
    const path = findIn(folder);
    if (!path) continue;
    try {
      // A cloned project could otherwise send any file of the user's to the model.
      if (folder !== home && !isInside(root, path)) throw new Error("it links to a file outside the project");
      const text = readText(path)?.replace(/\r\n?/g, "\n").trim() ?? "";
      if (text.length > MAX_CHARS) throw new Error(`it has more than ${MAX_CHARS} characters`);
      if (text) sections[path] = `# Instructions from ${path}\n\n${text}`;
    } catch (error) {
      show({ type: "notice", level: "warning", text: `${path} was left out: ${messageOf(error)}.` });
    }
  }
  return sections;
}

/** Letter case is ignored, as it is by the file systems of macOS and Windows. */
function findIn(folder: string): string | undefined {
  let present: string[];
  try {
    present = readdirSync(folder).filter((name) => /^(agents|claude)\.md$/i.test(name));
  } catch {
    return undefined;
  }
  const candidates = NAMES.flatMap((name) => [
    name,
    ...present.filter((found) => found.toLowerCase() === name.toLowerCase()),
  ]);
  return candidates.map((name) => join(folder, name)).find((path) => existsSync(path));
}

function isInside(root: string, path: string): boolean {
  const way = relative(realpathSync.native(root), realpathSync.native(path));
  return !isAbsolute(way) && !way.startsWith(`..${sep}`);
}
