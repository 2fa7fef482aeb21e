import type { Pie } from "@pie/kernel";
import type { Exec } from "@pie/shell";
import { guardOf } from "./guard.ts";

/** Keeps track of what is running, since a process keeps the rights that it was started with. */
export function trackProcesses(inner: Exec, pie: Pie): Exec {
  const { processes } = guardOf(pie);
  return {
    ...inner,
    async spawn(spec) {
      const starting = inner.spawn(spec);
      processes.add(starting);
      const forget = (): boolean => processes.delete(starting);
      void starting.then(({ finished }) => finished).then(forget, forget);
      return starting;
    },
  };
}

export async function stopProcesses(pie: Pie): Promise<boolean> {
  const running = [...guardOf(pie).processes];
  await Promise.allSettled(running.map(async (child) => (await child).stop()));
  // What a sandbox starts inside itself does not come this way.
  const confined = await (await pie.optional("sandbox"))?.endAll();
  return confined === true || running.length > 0;
}
