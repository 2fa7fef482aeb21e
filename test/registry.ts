/// <reference lib="esnext.disposable" />
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

const SERVE = `
const [verdaccio, config] = process.argv.slice(2);
process.on("disconnect", () => process.exit());
require(verdaccio).runServer(config).then((server) => server.listen(0, "127.0.0.1", () => process.send(server.address().port)));
`;

/** With no uplink, so that nothing asked of it reaches another registry. */
const CONFIG = {
  storage: "./storage",
  auth: { htpasswd: { file: "./htpasswd" } },
  uplinks: {},
  packages: { "**": { access: "$all", publish: "$authenticated", unpublish: "$authenticated" } },
  max_body_size: "100mb",
  web: { enable: false },
  log: { type: "stdout", level: "fatal" },
};

async function signUp(url: string): Promise<string> {
  const response = await fetch(`${url}-/user/org.couchdb.user:test`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "test", password: "not-a-secret" }),
  });
  if (!response.ok) throw new Error(`Verdaccio refused a new user: ${await response.text()}`);
  return ((await response.json()) as { token: string }).token;
}

/** An empty Verdaccio on loopback. `url` ends in a slash; `npmrc` makes it the default registry, signed in. */
export async function verdaccio(): Promise<{ url: string; npmrc: string } & AsyncDisposable> {
  const folder = mkdtempSync(join(tmpdir(), "pie-registry-"));
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(CONFIG));
  writeFileSync(join(folder, "serve.cjs"), SERVE);
  const args = [createRequire(import.meta.url).resolve("verdaccio"), join(folder, "config.yaml")];
  const server = fork(join(folder, "serve.cjs"), args, { cwd: folder, execArgv: [] });
  const exited = once(server, "exit");
  const stop = async (): Promise<void> => {
    server.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const early = exited.then(([code]) => Promise.reject(new Error(`Verdaccio exited with ${code}.`)));
    const [port] = await Promise.race([once(server, "message"), early]);
    const url = `http://127.0.0.1:${port}/`;
    const npmrc = `registry=${url}\n${url.slice("http:".length)}:_authToken=${await signUp(url)}\n`;
    return { url, npmrc, [Symbol.asyncDispose]: stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
