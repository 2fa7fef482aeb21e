import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Lends `work` an empty folder beside `dist`, from where a bundle finds the same files and dependencies. */
export async function withDraft<T>(folder: string, work: (draft: string) => Promise<T>): Promise<T> {
  const draft = join(folder, `.dist-${process.pid}`);
  const remove = (): void => rmSync(draft, { recursive: true, force: true });
  remove();
  mkdirSync(draft);
  try {
    return await work(draft);
  } finally {
    remove();
  }
}

/** Makes the draft the package's `dist`. Of the old one, only what `keep` names is left. */
export function replaceDist(folder: string, draft: string, keep: string[] = []): void {
  const [dist, old] = [join(folder, "dist"), `${draft}-old`];
  if (existsSync(dist)) renameSync(dist, old);
  renameSync(draft, dist);
  for (const name of keep) if (existsSync(join(old, name))) renameSync(join(old, name), join(dist, name));
  rmSync(old, { recursive: true, force: true });
}
