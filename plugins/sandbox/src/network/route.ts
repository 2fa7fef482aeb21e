import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { type Pie, PieError } from "@pie/kernel";
import { getProxyForUrl } from "proxy-from-env";
import type { Visitor } from "./visitor.ts";

/** Through the user's own proxy, or to addresses that have been checked. */
export type Route = { upstream: URL } | { addresses: string[] };

const LOOPBACK = ["127.0.0.0/8", "::1/128"];
/** "This host", link-local, and the metadata services of clouds that keep theirs elsewhere. */
const NEARBY = ["0.0.0.0/8", "::/128", "169.254.0.0/16", "fe80::/10", "fd00:ec2::/32", "100.100.100.200/32"];

/** How a command may get to the host, or a PieError "refused" that says why it may not. */
export async function routeTo(url: URL, port: number, visitor: Visitor, pie: Pie): Promise<Route> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const refuse = (why: string): PieError => new PieError("refused", `${host}:${port} was refused: ${why}`);
  const isLetIn = (addresses: string[]): boolean =>
    visitor.confinement.ports.includes(port) && addresses.every(within(LOOPBACK));
  const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  const isLocal = within([...LOOPBACK, ...NEARBY, ...own]);
  const local = "it is an address of this machine. The user's permissions.ports lets in ports of localhost.";

  const literal = isIP(host) ? [host] : host === "localhost" ? ["127.0.0.1", "::1"] : undefined;
  if (literal && isLetIn(literal)) return { addresses: literal };
  if (literal?.some(isLocal)) throw refuse(local);
  // The question comes before the look-up, since a name alone can carry data out.
  const refusal = await (await pie.service("policy")).refusalOf(url.hostname, port, visitor.asker);
  if (refusal !== undefined) throw refuse(refusal);

  const upstream = getProxyForUrl(url.href);
  const addresses = literal ?? (await resolve(host, upstream !== ""));
  if (!addresses.some(isLocal)) return upstream ? { upstream: new URL(upstream) } : { addresses };
  if (isLetIn(addresses)) return { addresses };
  throw refuse(local);
}

/** Behind a proxy, this machine may be unable to resolve outside names. */
async function resolve(host: string, mayFail: boolean): Promise<string[]> {
  try {
    return (await lookup(host, { all: true })).map(({ address }) => address);
  } catch (error) {
    if (mayFail) return [];
    throw error;
  }
}

/** An IPv4 range also holds its addresses in their IPv6 form. */
function within(ranges: string[]): (address: string) => boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [address = "", prefix] of ranges.map((range) => range.split("/"))) {
    if (prefix) list.addSubnet(address, Number(prefix), familyOf(address));
    else list.addAddress(address, familyOf(address));
  }
  return (address) => list.check(address, familyOf(address));
}
