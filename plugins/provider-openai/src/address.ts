import type { Model } from "@pie/kernel";
import { OpenAI } from "openai/client";

type Address = { url: string; headers: Record<string, string> };

/** The SDK sends parts of the environment to whatever host it is given; this client sends only the profile's. */
class Client extends OpenAI {
  constructor({ baseUrl, headers }: Model, key: string | undefined) {
    const { origin, pathname, searchParams } = new URL(baseUrl);
    super({
      baseURL: origin + pathname,
      defaultQuery: Object.fromEntries(searchParams),
      apiKey: key ?? "unused",
      adminAPIKey: null,
      organization: null,
      project: null,
    });
    this._options.defaultHeaders = {
      "content-type": "application/json",
      ...(!key && { authorization: null }),
      ...headers,
    };
  }
}

const known = new WeakMap<Model, Map<string, Promise<Address>>>();

/** The SDK's URL and headers for a POST. pie's own HTTP layer sends it, and reads the stream several times faster. */
export function address(model: Model, key: string | undefined, path: string): Promise<Address> {
  const built = known.get(model) ?? new Map<string, Promise<Address>>();
  const found =
    built.get(`${path} ${key}`) ??
    new Client(model, key)
      .buildRequest({ method: "post", path })
      .then(({ url, req }) => ({ url, headers: Object.fromEntries(req.headers) }));
  known.set(model, built.set(`${path} ${key}`, found));
  return found;
}
