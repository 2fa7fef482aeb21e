export type Address = { host: string; port?: number };

const USUAL_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "ws:": 80, "wss:": 443 };

/** Reads a host, host:port or URL, and spells the host the one way that a resolver sees it. */
export function parseAddress(text: string): Address | undefined {
  const isUrl = text.includes("://");
  const bareIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(text);
  try {
    const url = new URL(isUrl ? text : `any://${bareIpv6 ? `[${text}]` : text}`);
    // Only for the web's schemes does URL fold case, international names and the many ways to write an IP address.
    const host = new URL(`http://${url.hostname}`).hostname.replace(/\.$/, "");
    return { host, port: url.port ? Number(url.port) : USUAL_PORTS[url.protocol] };
  } catch {
    return undefined;
  }
}

export const isLoopback = (host: string): boolean =>
  /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/.test(host);

/** The web's two ports go without saying, except on this machine. */
export const labelOf = ({ host, port }: Address): string =>
  port === undefined || ((port === 80 || port === 443) && !isLoopback(host)) ? host : `${host}:${port}`;
