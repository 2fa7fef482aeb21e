import type {} from "@pie/cli";
import { blame, type Pie, PieError } from "@pie/kernel";

const KINDS = ["tools", "commands", "slash", "providers", "hooks", "services", "wraps", "checks"] as const;

/** Loads all that every plugin offers, since code that is loaded on first use can be broken for long unnoticed. */
export async function checkPlugins(pie: Pie): Promise<string | { warning: string; hint: string }> {
  const loader = await pie.service("loader");
  const enabled = loader.found().filter((plugin) => plugin.enabled && !plugin.hidden);
  const failures = new Map<string, PieError>();
  const attempt = (plugin: string, loading: Promise<unknown>): Promise<unknown> =>
    loading.catch((error: unknown) => failures.set(plugin, blame(error, plugin)));
  await Promise.all([
    // One that could not be read at start-up offers nothing, so it is read again for the cause.
    ...enabled.map((plugin) => attempt(plugin.name, loader.read(plugin))),
    ...KINDS.flatMap((kind) => pie.plugins.all(kind).map(([, { plugin, load }]) => attempt(plugin, load()))),
  ]);
  for (const error of failures.values()) pie.log(error);
  if (failures.size > 0) {
    const { message, hint } = together([...failures.values()]);
    throw new PieError("plugins_failed", message, { hint });
  }
  const { message: warning, hint } = together(pie.plugins.problems());
  return warning ? { warning, hint } : `All ${enabled.length} load.`;
}

function together(errors: PieError[]): { message: string; hint: string } {
  const hints = errors.map(
    ({ details }) => details.hint ?? `Mend or update it, or run: pie extensions disable ${details.plugin}`,
  );
  return { message: errors.map(({ message }) => message).join("\n"), hint: [...new Set(hints)].join("\n") };
}
