import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, command, type Model, PieError, Type } from "@pie/kernel";
import type {} from "@pie/store";
import { Catalog, nameOf } from "./catalog.ts";

const TEMPLATE = {
  profiles: {
    local: {
      api: "openai-completions",
      baseUrl: "http://127.0.0.1:8080/v1",
      models: [{ id: "my-model", input: ["text"], contextWindow: 32_768, maxTokens: 8192 }],
    },
    hosted: {
      api: "openai-completions",
      baseUrl: "https://api.example.com/v1",
      apiKeyEnv: "EXAMPLE_API_KEY",
      models: [
        {
          id: "their-model",
          reasoning: true,
          input: ["text", "image"],
          contextWindow: 128_000,
          maxTokens: 16_384,
          cost: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 0 },
        },
      ],
    },
  },
  defaults: { provider: "local", modelId: "my-model" },
};

const PathFlag = Type.Optional(Type.String({ description: "Another file than ~/.pie/models.json." }));

export const commands: Record<string, Command> = {
  "models list": command({
    description: "List the models, their prices, and where each one's key comes from.",
    run(_input, pie) {
      const catalog = new Catalog(pie);
      const chosen = catalog.default();
      const data = catalog.models.map((model) => {
        const { provider, id, api, input, contextWindow, maxTokens, reasoning = false, cost = null } = model;
        const state = {
          key: keySource(catalog, model),
          available: !catalog.missingVariable(provider),
          default: model === chosen,
        };
        return { provider, id, api, input, reasoning, contextWindow, maxTokens, cost, ...state };
      });
      const rows = data.map((model) => [
        nameOf(model) + (model.default ? " (default)" : ""),
        `${Math.round(model.contextWindow / 1000)}k`,
        model.cost ? `${model.cost.input} / ${model.cost.output}` : "unknown",
        model.available ? model.key : `${model.key} (not set)`,
      ]);
      return {
        data,
        meta: { count: data.length },
        help: unused(catalog),
        view: { type: "table", columns: ["Model", "Context", "$/M in / out", "Key"], rows },
      };
    },
  }),

  "models init": command({
    description: "Write a models.json to start from.",
    flags: Type.Object({ path: PathFlag, stdout: Type.Optional(Type.Boolean({ description: "Print it instead." })) }),
    async run({ flags }, pie) {
      const text = JSON.stringify(TEMPLATE, null, 2);
      if (flags.stdout) return { data: TEMPLATE, view: { type: "text", text } };
      const path = resolve(pie.cwd, flags.path ?? join(pie.home, "models.json"));
      if (existsSync(path))
        throw new PieError("file_exists", `${path} exists already.`, { hint: "--stdout prints the template." });
      (await pie.service("store")).replace(path, `${text}\n`, 0o600);
      return {
        data: { path },
        view: { type: "text", text: `Wrote ${path}` },
        help: ["Edit it, then run: pie models validate"],
      };
    },
  }),

  "models validate": command({
    description: "Check models.json.",
    flags: Type.Object({ path: PathFlag }),
    run({ flags }, pie) {
      const path = resolve(pie.cwd, flags.path ?? join(pie.home, "models.json"));
      if (!existsSync(path))
        throw new PieError("file_not_found", `There is no ${path}.`, { hint: "`pie models init` writes one." });
      const catalog = new Catalog(pie, path);
      const apis = pie.plugins.offered("providers");
      const profiles = Object.entries(catalog.file.profiles);
      for (const [name, { api }] of profiles) {
        const hint = `The enabled plugins speak: ${[...apis.keys()].join(", ")}.`;
        if (!apis.has(api))
          throw new PieError("invalid_models", `${path}: profiles.${name}.api: No plugin speaks "${api}".`, { hint });
      }
      const chosen = catalog.default();
      const unset = profiles.flatMap(([name]) => catalog.missingVariable(name) ?? []);
      const models = profiles.flatMap(([, profile]) => profile.models).length;
      return {
        data: { path, profiles: profiles.length, models, default: chosen ? nameOf(chosen) : null },
        view: { type: "text", text: `${path} is valid.` },
        help: [...unset.map((variable) => `${variable} is not set.`), ...unused(catalog)],
      };
    },
  }),
};

const unused = ({ file }: Catalog): string[] =>
  file.remoteCatalogs?.length ? ["remoteCatalogs are not fetched."] : [];

function keySource({ profiles, env }: Catalog, { provider }: Model): string {
  const { apiKey, apiKeyEnv } = profiles.get(provider) ?? {};
  if (apiKeyEnv && (env[apiKeyEnv] || !apiKey)) return apiKeyEnv;
  return apiKey ? "models.json" : "none needed";
}
