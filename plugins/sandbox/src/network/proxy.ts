import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { messageOf, type Pie, PieError } from "@pie/kernel";
import { type Route, routeTo } from "./route.ts";
import { dial, splice } from "./splice.ts";
import type { Visitor } from "./visitor.ts";

type Outgoing = { method?: string; path: string; headers: IncomingMessage["headers"] };
type Router = (url: URL, port: number) => Promise<Route>;

/** An HTTP proxy with no port of its own. It returns what hands it a connection. */
export function createProxy(pie: Pie, visitor: Visitor): (socket: Duplex) => void {
  const route: Router = (url, port) => routeTo(url, port, visitor, pie);
  const failure = (error: unknown): { status: number; body: string } => {
    const refused = error instanceof PieError && error.code === "refused";
    if (refused) visitor.note(error.message);
    return { status: refused ? 403 : 502, body: `pie's sandbox: ${messageOf(error)}\n` };
  };

  // A request may wait as long as the user takes to answer.
  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    forward(request, response, route).catch((error: unknown) => {
      const { status, body } = failure(error);
      response.writeHead(status, { connection: "close" }).end(body);
    });
  });
  server.on("connect", (request: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", ignore);
    tunnel(request.url ?? "", route).then(
      (remote) => {
        if (client.writable) client.write("HTTP/1.1 200 OK\r\n\r\n");
        remote.write(head);
        splice(client, remote);
      },
      (error: unknown) => {
        const { status, body } = failure(error);
        const headers = `connection: close\r\ncontent-length: ${Buffer.byteLength(body)}`;
        client.resume().end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
      },
    );
  });
  return (socket) => void server.emit("connection", socket);
}

async function tunnel(authority: string, router: Router): Promise<Duplex> {
  const url = new URL(`https://${authority}`);
  const port = Number(url.port || 443);
  const route = await router(url, port);
  if ("addresses" in route) {
    const socket = dial(route.addresses, port);
    await once(socket, "connect");
    return socket;
  }
  const path = `${url.hostname}:${port}`;
  const asked = viaUpstream(route.upstream, { method: "CONNECT", path, headers: { host: path } }).end();
  const [{ statusCode }, socket, head] = (await once(asked, "connect")) as [IncomingMessage, Duplex, Buffer];
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy ${route.upstream.host} answered ${statusCode} for ${path}`);
}

async function forward(request: IncomingMessage, response: ServerResponse, router: Router): Promise<void> {
  const url = new URL(request.url ?? "");
  if (url.protocol !== "http:") throw new Error(`use CONNECT for ${url.protocol}`);
  const port = Number(url.port || 80);
  const route = await router(url, port);
  // The Host header is the one that was asked about, whatever the command wrote.
  const options = { method: request.method, headers: { ...endToEnd(request), host: url.host } };
  const path = url.pathname + url.search;
  const sent =
    "upstream" in route
      ? viaUpstream(route.upstream, { ...options, path: url.origin + path })
      : http.request({ ...options, path, createConnection: () => dial(route.addresses, port) });
  response.once("close", () => sent.destroy());
  request.pipe(sent.on("error", ignore));
  const [reply] = (await once(sent, "response")) as [IncomingMessage];
  pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply)), ignore);
}

function viaUpstream(proxy: URL, options: Outgoing): ClientRequest {
  if (!/^https?:$/.test(proxy.protocol)) throw new Error("only http and https proxies work");
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
  const headers = { ...options.headers, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) };
  // Left alone, Node would check the proxy's certificate against the Host header.
  const servername = isIP(proxy.hostname) ? "" : proxy.hostname;
  const client = proxy.protocol === "https:" ? https : http;
  return client.request(proxy.origin, { ...options, headers, servername, agent: false });
}

const endToEnd = ({ headers }: IncomingMessage): IncomingMessage["headers"] =>
  Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(proxy-.*|connection|keep-alive|upgrade)$/.test(name)),
  );

function ignore(): void {}
