import { sep } from "node:path";
import ignore, { type Ignore } from "ignore";

/** Stands in for a .gitignore where there is no repository. */
export const USUALLY_IGNORED = "node_modules/\n.venv/\n__pycache__/\n.hg/\n.svn/\n.jj/\n";

/** The ignore rules of one folder, with those above it. */
export interface Rules {
  folder: string;
  text: string;
  above?: Rules;
  compiled?: Ignore;
}

/** As in git, the nearest rule decides. */
export function isIgnored(path: string, isFolder: boolean, nearest?: Rules): boolean {
  for (let rules = nearest; rules; rules = rules.above) {
    rules.compiled ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(rules.text.replace(/^\uFEFF/gm, ""));
    const relative = path.slice(rules.folder.length + 1).replaceAll(sep, "/");
    const { ignored, unignored } = rules.compiled.test(isFolder ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return false;
}
