import type { Installer } from "@pie/cli";
import { type Pie, PieError } from "@pie/kernel";
import { type Additions, readCatalogue } from "./catalogue.ts";
import { identityOf, setEnabled } from "./toggles.ts";

type Wanted = Parameters<Installer["supply"]>[0] & { provider?: string };

const offered = new Set<string>();

/** If the catalogue knows a plugin with this that is not in force: gets it if the user agrees, and else says how to. */
export async function supply(wanted: Wanted, pie: Pie): Promise<boolean> {
  const loader = await pie.service("loader");
  const absent = readCatalogue(loader.distribution).filter(
    ({ name }) => !pie.plugins.sources.some((source) => source.name === identityOf(name)),
  );
  const entry = absent.find(({ adds }) => nameIn(adds, wanted));
  if (!entry) return false;

  const name = identityOf(entry.name);
  const disabled = loader.found().some((plugin) => plugin.name === name);
  const remedy = disabled ? `pie extensions enable ${name}` : `pie install npm:${entry.name}`;
  const message = `${nameIn(entry.adds, wanted)} belongs to ${entry.name}, which is ${disabled ? "disabled" : "not installed"}.`;
  const options = [
    { value: "yes", label: `Run: ${remedy}` },
    { value: "no", label: "Not now" },
  ];
  // A flag such as --no-extensions can keep it out of force even then.
  const answer = offered.has(name) ? undefined : await pie.ask({ type: "choice", title: message, options });
  offered.add(name);
  if (answer?.status !== "answered" || answer.value !== "yes")
    throw new PieError("plugin_missing", message, { hint: `Run: ${remedy}` });
  if (disabled) await setEnabled(pie, pie.home, name, undefined);
  else await (await import("./install.ts")).install([`npm:${entry.name}`], pie.home, pie);
  await loader.reload();
  return true;
}

/** How to speak of the wanted thing, if these additions have it. */
function nameIn(
  { commands = [], flags = [], services = [], providers = [] }: Additions,
  wanted: Wanted,
): string | undefined {
  const { words = [], flag = "", service = "", provider = "" } = wanted;
  const typed = (command: string): boolean =>
    command.split(" ").every((word, i) => word === (words[i] ?? (i > 0 && word)));
  if (commands.some(typed)) return `pie ${words[0]}`;
  if (flags.includes(flag)) return `--${flag}`;
  if (services.includes(service)) return service.replace("mode:", "--mode ");
  return providers.includes(provider) ? `The ${provider} API` : undefined;
}
