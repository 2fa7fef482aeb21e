import type { Pie } from "@pie/kernel";

/** Runs the work on the .pie folder that a command changes: the project's, or the user's. */
export const inOwner = async <T>(
  pie: Pie,
  local: boolean | undefined,
  work: (owner: string) => Promise<T>,
): Promise<T> => (local ? (await pie.service("loader")).changeProject(work) : work(pie.home));
