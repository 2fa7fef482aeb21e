import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Bundled } from "../bundled.ts";
import { hasOwnRegistry, type NpmOptions } from "./npm-options.ts";

/**
 * Runs the work with `@pie/*` served from the distribution, on loopback. However a package comes to depend on that
 * scope (directly, through others, as a peer or under an alias), no other registry is asked for it.
 */
export async function withOwnScope<T>(
  options: NpmOptions,
  bundled: Map<string, Bundled>,
  work: (options: NpmOptions) => Promise<T>,
): Promise<T> {
  if (hasOwnRegistry(options)) return work(options);
  const server = createServer(({ url = "", headers }, response) => {
    const [name = "", tarball] = url.slice(1).replace(/%2f/i, "/").split("/-/");
    const found = bundled.get(name);
    response.setHeader("cache-control", "no-store");
    if (!found) return void response.writeHead(404).end("{}");
    const { file, integrity, ...json } = found;
    if (tarball) return void response.end(readFileSync(file));
    const dist = { tarball: `http://${headers.host}/${name}/-/package.tgz`, integrity };
    response.end(
      JSON.stringify({ name, "dist-tags": { latest: json.version }, versions: { [json.version]: { ...json, dist } } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    const noProxy = [options.noProxy, process.env.no_proxy, process.env.NO_PROXY, "127.0.0.1"]
      .filter(Boolean)
      .join(",");
    return await work({ ...options, "@pie:registry": url, noProxy });
  } finally {
    server.close().closeAllConnections();
  }
}
