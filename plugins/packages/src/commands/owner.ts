import type { Pie } from "@pie/kernel";

/** The .pie folder that a command changes: the project's, or the user's. */
export const ownerFor = async (pie: Pie, local?: boolean): Promise<string> =>
  local ? (await pie.service("loader")).adoptProject() : pie.home;
