import { PieError } from "@pie/kernel";

/** The system's error codes, each with ours and what to tell the model. */
const EXPLAINED: Record<string, [code: string, reason: string]> = {
  ENOENT: ["not_found", "there is no such file"],
  EACCES: ["no_permission", "permission is denied"],
  EPERM: ["no_permission", "the system does not permit it"],
  EROFS: ["no_permission", "its file system is read-only"],
  ENOSPC: ["no_space", "the disk is full"],
  EDQUOT: ["no_space", "the disk quota is used up"],
  EFBIG: ["too_large", "the system allows no file that large"],
  EISDIR: ["not_a_file", "it is a folder"],
  ENOTDIR: ["bad_path", "a part of the path is a file, not a folder"],
  ELOOP: ["bad_path", "its symbolic links form a loop"],
  ENAMETOOLONG: ["bad_path", "the name is too long"],
  EBUSY: ["busy", "another program is using it"],
  ETXTBSY: ["busy", "it is a running program"],
};
const MAX_PATH_SHOWN = 300;

export type Verb = "read" | "write" | "edit";

export function cannot(verb: Verb, path: string, code: string, reason: string): PieError {
  const shown = path.length > MAX_PATH_SHOWN ? `${path.slice(0, MAX_PATH_SHOWN)}…` : path;
  return new PieError(code, `Cannot ${verb} ${shown}: ${reason}.`);
}

/** Throws a failed system call again in plain words, and anything else as it is. */
export function explain(error: unknown, verb: Verb, path: string): never {
  if (!(error instanceof Error && "syscall" in error && "code" in error)) throw error;
  const [code, reason] = EXPLAINED[String(error.code)] ?? ["file_failed", error.message];
  throw cannot(verb, path, code, reason);
}
