import { join } from "node:path";
import { conform, type Model, messageOf, type Pie, PieError } from "@pie/kernel";
import { readJson } from "@pie/kernel/node";
import { ModelsFile, type Profile } from "./schema.ts";
import { vendorProfiles } from "./vendors.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** The user's profiles, then the vendors' own, and the models in them. */
export class Catalog {
  readonly path: string;
  readonly file: ModelsFile;
  readonly profiles: Map<string, Profile>;
  readonly models: Model[];
  readonly env: Pie["env"];

  constructor({ home, env }: Pick<Pie, "home" | "env">, path = join(home, "models.json")) {
    this.path = path;
    this.env = env;
    this.file = readModelsFile(path);
    const vendors = Object.entries(vendorProfiles(env)).filter(([name]) => !Object.hasOwn(this.file.profiles, name));
    this.profiles = new Map([...Object.entries(this.file.profiles), ...vendors]);
    this.models = [...this.profiles].flatMap(([provider, { api, baseUrl, headers, compat, models }]) =>
      models.map((model): Model => {
        const { cost, ...patch } = this.file.modelOverrides[nameOf({ provider, id: model.id })] ?? {};
        return {
          ...model,
          ...patch,
          provider,
          api,
          baseUrl,
          cost: cost ? { ...FREE, ...model.cost, ...cost } : model.cost,
          headers: { ...headers, ...model.headers, ...patch.headers },
          compat: { ...compat, ...model.compat, ...patch.compat },
        };
      }),
    );
  }

  /** A key goes only to the address that its profile names. */
  keyFor({ provider, baseUrl }: Model): string | undefined {
    const key = this.profiles.get(provider)?.baseUrl === baseUrl ? this.#keyOf(provider) : undefined;
    if (isSendable(key ?? "")) return key;
    throw new PieError("auth", `The key for ${provider} has a character that no key has.`, { hint: "Copy it again." });
  }

  #keyOf(provider: string): string | undefined {
    const { apiKey, apiKeyEnv = "" } = this.profiles.get(provider) ?? {};
    return this.env[apiKeyEnv]?.trim() || apiKey?.trim() || undefined;
  }

  /** The variable that must be set before this provider can be used, if there is one. */
  missingVariable(provider: string): string | undefined {
    return this.#keyOf(provider) ? undefined : this.profiles.get(provider)?.apiKeyEnv;
  }

  /** By "provider/id", by an id that only one provider has, or by a provider for its first model. */
  find(wanted: string): Model {
    const is = (name: string): boolean => name.toLowerCase() === wanted.toLowerCase();
    const byId = this.models.filter((model) => is(model.id));
    const found =
      this.models.find((model) => nameOf(model) === wanted) ??
      this.models.find((model) => is(nameOf(model))) ??
      (byId.length === 1 ? byId[0] : this.models.find((model) => is(model.provider)));
    if (found) return found;
    const message =
      byId.length > 1 ? `"${wanted}" could be ${byId.map(nameOf).join(" or ")}.` : `There is no model "${wanted}".`;
    throw new PieError("model_not_found", message, { hint: "`pie models list` shows them all." });
  }

  /** The file's default, else the first model that has its key. */
  default(): Model | undefined {
    const wanted = [this.file.defaults.provider, this.file.defaults.modelId].filter(Boolean).join("/");
    if (!wanted) return this.models.find((model) => !this.missingVariable(model.provider));
    try {
      return this.find(wanted);
    } catch (error) {
      throw invalid(this.path, `defaults: ${messageOf(error)}`);
    }
  }
}

export const nameOf = ({ provider, id }: Pick<Model, "provider" | "id">): string => `${provider}/${id}`;

export const isWebAddress = (url: string): boolean => /^\s*https?:\/\//i.test(url) && URL.canParse(url);
const isSendable = (key: string): boolean => /^[ -~]*$/.test(key);

const invalid = (path: string, problem: string): PieError => new PieError("invalid_models", `${path}: ${problem}`);

function readModelsFile(path: string): ModelsFile {
  const json = readJson(path) ?? {};
  try {
    const file = conform(ModelsFile, json);
    for (const [name, profile] of Object.entries(file.profiles)) checkProfile(`profiles.${name}`, profile);
    return file;
  } catch (error) {
    throw invalid(path, messageOf(error));
  }
}

function checkProfile(at: string, { baseUrl, apiKey = "", apiKeyEnv, models }: Profile): void {
  if (!isSendable(apiKey.trim())) throw new Error(`${at}.apiKey: Has a character that no key has.`);
  if (!isWebAddress(baseUrl)) throw new Error(`${at}.baseUrl: Must be an http or https URL.`);
  // The value is not quoted, because the usual mistake is to put the key itself here.
  if (apiKeyEnv !== undefined && !/^[A-Za-z_]\w*$/.test(apiKeyEnv))
    throw new Error(`${at}.apiKeyEnv: Must be the name of a variable.`);
  const ids = new Set<string>();
  for (const { id } of models) {
    if (ids.has(id)) throw new Error(`${at}.models: "${id}" is there twice.`);
    ids.add(id);
  }
}
