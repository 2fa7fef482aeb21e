import http, { type Agent, type ClientRequest, type IncomingMessage } from "node:http";
import { messageOf, PieError } from "@pie/kernel";
import { getProxyForUrl } from "proxy-from-env";
import type { RequestOptions } from "./service.ts";

/** Loading TLS takes 6 ms, which a local model need not cost. */
let https: typeof import("node:https") | undefined;

/** Node's own client, since the global `fetch` costs 25 ms to load and has timeouts that would fire before ours. */
export class Connections {
  readonly #agents = new Map<string, Agent>();

  async request(url: string, { method, headers, body, signal }: RequestOptions): Promise<IncomingMessage> {
    const target = new URL(url);
    const secure = target.protocol === "https:";
    const client = secure ? (https ??= await import("node:https")) : http;
    const proxy = proxyFor(url);
    try {
      const key = `${target.protocol}${proxy}`;
      const agent = this.#agents.get(key) ?? (proxy ? await proxyAgent(proxy, secure) : new client.Agent(KEEP_ALIVE));
      this.#agents.set(key, agent);
      const options = { method: method ?? (body ? "POST" : "GET"), headers, agent, signal };
      return await send(() => client.request(target, options), body);
    } catch (cause) {
      throw signal.aborted ? signal.reason : unreachable(target.host, proxy, cause);
    }
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }
}

/** A kept connection may have been closed by the server, as llama.cpp does after each stream. Then another is taken. */
async function send(open: () => ClientRequest, body?: Uint8Array): Promise<IncomingMessage> {
  const request = open();
  try {
    return await new Promise((resolve, reject) => {
      request.on("proxyConnect", ({ statusCode = 200 }: { statusCode?: number }) => {
        if (statusCode !== 200)
          reject(Object.assign(new Error(`it answered ${statusCode}`), { code: statusCode < 500 ? "ERR_PROXY" : "" }));
      });
      request.on("response", resolve).on("error", reject).end(body);
    });
  } catch (error) {
    if (request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test((error as NodeJS.ErrnoException).code ?? ""))
      return send(open, body);
    throw error;
  }
}

// The timeout only retires idle connections; without one, Node ignores the server's own keep-alive limit.
const KEEP_ALIVE = { keepAlive: true, timeout: 60_000 };

/** A proxy with no scheme is an http one, as it is to curl; the library gives it the target's. */
function proxyFor(url: string): string {
  const proxy = getProxyForUrl(url);
  const bare = proxy.replace(/^https:\/\//, "");
  return bare !== proxy && Object.values(process.env).includes(bare) ? `http://${bare}` : proxy;
}

async function proxyAgent(proxy: string, secure: boolean): Promise<Agent> {
  if (!/^https?:/i.test(proxy))
    throw Object.assign(new Error("only http and https proxies work"), { code: "ERR_PROXY" });
  if (secure) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, KEEP_ALIVE);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, KEEP_ALIVE);
}

function unreachable(host: string, proxy: string, cause: unknown): PieError {
  const { code = "" } = cause as NodeJS.ErrnoException;
  const route = proxy ? ` through the proxy ${proxy.replace(/\/\/.*@/, "//")}` : "";
  const message = `Cannot reach ${host}${route}: ${messageOf(cause).split("\n")[0] || code}.`;
  if (/CERT|SIGNATURE/.test(code)) {
    return new PieError("unreachable", message, { cause, hint: "For a private CA, set NODE_EXTRA_CA_CERTS." });
  }
  const hint = "Check the profile's baseUrl, and that the server is running.";
  const lasting = /^(ENOTFOUND|EPROTO|ERR_)/.test(code);
  return new PieError(lasting ? "unreachable" : "network", message, { cause, hint });
}
