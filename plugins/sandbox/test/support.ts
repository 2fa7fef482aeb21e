import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { harness, missing } from "@pie/testkit";
import { onTestFinished } from "vitest";
import shell from "../../shell/src/index.ts";
import sandbox from "../src/index.ts";

export const noBubblewrap = missing("bwrap", "bubblewrap");

/** A policy that confines commands to the working folder. `change` is called for each command. */
export const policyOf = (change = () => ({}), refusalOf = async () => "no.") => ({
  services: {
    policy: (pie) => ({
      refusalOf,
      async confinement(conversation) {
        const at = (name) => (name.startsWith("~/") ? join(pie.env.HOME, name.slice(2)) : join(pie.cwd, name));
        const { writable = [""], readOnly = [], hidden = [], ...rest } = change(conversation);
        const places = { writable: writable.map(at), readOnly: readOnly.map(at), hidden: hidden.map(at) };
        return { network: "ask", ports: [], ...places, ...rest };
      },
    }),
  },
});

export async function confined(confinement = {}, { refusalOf, plugins, ...options } = {}) {
  const policy = policyOf(typeof confinement === "function" ? confinement : () => confinement, refusalOf);
  const pie = await harness({ plugins: { shell, policy, sandbox, ...plugins }, ...options });
  return Object.assign(pie, { bash: (command, more = {}) => pie.call("bash", { command, ...more }) });
}

/** A server outside the sandbox, on loopback or at a socket's path, that keeps what it was asked. */
export async function outsideServer(path) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request);
    if (request.method === "POST") request.pipe(response);
    else response.end("outside");
  });
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, seen, port: server.address().port };
}

/** A server for a command to start. It prints its port. */
export const devServer = (host = "127.0.0.1") =>
  `node -e 'const s = http.createServer((_, r) => r.end("inside")).listen(0, "${host}", () => console.log("port " + s.address().port))'`;
