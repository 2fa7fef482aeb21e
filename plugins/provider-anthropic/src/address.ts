import { BaseAnthropic, type ClientOptions } from "@anthropic-ai/sdk/client";
import type { Model } from "@pie/kernel";

/** The SDK sends parts of the environment to whatever host it is given; this client sends only the profile's. */
class Client extends BaseAnthropic {
  /** Not in the published types; the SDK's version is pinned, and a test checks the effect. */
  declare _options: ClientOptions;

  constructor({ baseUrl, headers }: Model, key: string | undefined) {
    const { origin, pathname, searchParams } = new URL(baseUrl);
    // The SDK adds /v1 itself, and people often write it too.
    const baseURL = origin + pathname.replace(/\/v1\/?$/, "");
    super({ baseURL, defaultQuery: Object.fromEntries(searchParams), apiKey: key ?? "unused", openTelemetry: false });
    this._options.defaultHeaders = {
      "content-type": "application/json",
      ...(!key && { authorization: null }),
      ...headers,
    };
  }
}

/** The SDK's URL and headers for a message. pie's own HTTP layer sends it, and reads the stream several times faster. */
export async function address(model: Model, key?: string): Promise<{ url: string; headers: Record<string, string> }> {
  const { url, req } = await new Client(model, key).buildRequest({ method: "post", path: "/v1/messages" });
  return { url, headers: Object.fromEntries(req.headers) };
}
