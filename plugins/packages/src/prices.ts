import {
  createKernel,
  inline,
  type Kernel,
  type Model,
  type ModelRequest,
  type Pie,
  type Plugin,
  type PluginSource,
  textOf,
} from "@pie/kernel";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

export interface Price {
  /** How much smaller the first request would be without it, in o200k tokens. One that saves tokens has less than 0. */
  tokens: number;
  /** How long its code took to load and set up; 0 if it has none. */
  ms: number;
}

export interface Prices {
  /** Of one plugin beside those in force. It runs the plugin's code, unless `manifestOnly` is set. */
  measure(source: PluginSource, options?: { manifestOnly?: boolean }): Promise<Price>;
  /** Of each plugin in force, by name. */
  measureAll(): Promise<Map<string, Price>>;
}

const MODEL: Model = {
  provider: "scale",
  id: "scale",
  api: "scale",
  baseUrl: "",
  input: ["text"],
  contextWindow: 1e9,
  maxTokens: 1,
};
const KINDS = ["tools", "commands", "slash", "providers", "hooks", "services", "wraps", "checks"] as const;

export const pricesIn = (pie: Pie): Prices => ({
  async measure(given, { manifestOnly } = {}) {
    const { tools, skills } = given.manifest;
    const source: PluginSource = manifestOnly
      ? { ...given, manifest: { tools, skills }, load: async () => ({}) }
      : given;
    const others = pie.plugins.sources.filter(({ name }) => name !== source.name);
    return (await weigh(pie, [...others, source], [source.name])).get(source.name) ?? { tokens: 0, ms: 0 };
  },
  measureAll: () =>
    weigh(
      pie,
      pie.plugins.sources,
      pie.plugins.sources.map(({ name }) => name),
    ),
});

/** In a kernel of its own, builds the first request with all the plugins, and then without each of those named. */
async function weigh(pie: Pie, sources: PluginSource[], names: string[]): Promise<Map<string, Price>> {
  const loader = await pie.service("loader");
  const prices = new Map(names.map((name) => [name, { tokens: 0, ms: 0 }]));
  let request: ModelRequest | undefined;
  const scale = inline("scale", {
    services: { loader: () => loader },
    providers: { scale: async (sent) => ((request = sent), { stop: "end" }) },
  });
  const all = [...sources.map((source) => timed(source, prices.get(source.name))), scale];
  const kernel = createKernel({
    cwd: pie.cwd,
    root: pie.root,
    home: pie.home,
    env: pie.env,
    settings: loader.settings(),
  });
  const tokensWith = async (set: PluginSource[]): Promise<number> => {
    await kernel.plugins.set(set);
    request = undefined;
    await kernel.open({ model: MODEL }).prompt("Go.");
    return request ? tokensIn(request) : 0;
  };
  try {
    const total = await tokensWith(all);
    await activate(kernel, names);
    for (const source of all) {
      const price = prices.get(source.name);
      if (price && mayAddText(source))
        price.tokens = total - (await tokensWith(all.filter((other) => other !== source)));
    }
  } finally {
    await kernel.close();
  }
  return prices;
}

const mayAddText = ({ manifest: { tools, skills, hooks = {} } }: PluginSource): boolean =>
  Boolean(tools ?? skills ?? hooks.input ?? hooks.context ?? hooks.request);

function tokensIn({ system, tools, messages }: ModelRequest): number {
  const texts = [
    system,
    ...tools.map((tool) => JSON.stringify(tool)),
    ...messages.map((message) => ("content" in message ? textOf(message) : "")),
  ];
  return texts.reduce((sum, text) => sum + countTokens(text, { disallowedSpecial: new Set() }), 0);
}

/** The same plugin, which notes how long its first activation takes. */
function timed(source: PluginSource, price?: Price): PluginSource {
  const load = async (): Promise<Plugin> => {
    const started = performance.now();
    const plugin = await source.load();
    const setup: Plugin["setup"] = async (pie) => {
      await plugin.setup?.(pie);
      if (price) price.ms ||= Math.max(0.1, Math.round((performance.now() - started) * 10) / 10);
    };
    return { ...plugin, setup };
  };
  return { ...source, load };
}

async function activate({ plugins }: Kernel, names: string[]): Promise<void> {
  const anyOf = new Map(
    KINDS.flatMap((kind) => plugins.all(kind)).map(([, contribution]) => [contribution.plugin, contribution]),
  );
  // One that fails to load is reported where it is used.
  for (const name of names)
    await anyOf
      .get(name)
      ?.load()
      .catch(() => {});
}
