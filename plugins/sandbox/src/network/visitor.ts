import type { Duplex } from "node:stream";
import type { Pie } from "@pie/kernel";
import type { Asker, Confinement } from "@pie/permissions";

const MAX_NOTES = 5;

/** One conversation, as the network knows it. Each has a proxy port of its own, so that the right user is asked. */
export class Visitor {
  /** Both as of its latest command. */
  asker: Asker;
  confinement: Confinement;
  readonly #pie: Pie;
  #notes: { text: string; number: number }[] = [];
  #count = 0;
  #proxy?: Promise<(socket: Duplex) => void>;

  constructor(pie: Pie, asker: Asker, confinement: Confinement) {
    this.#pie = pie;
    this.asker = asker;
    this.confinement = confinement;
  }

  /** Takes a connection to its proxy port. */
  receive(socket: Duplex): void {
    this.#proxy ??= import("./proxy.ts").then(({ createProxy }) => createProxy(this.#pie, this));
    this.#proxy.then(
      (serve) => serve(socket),
      () => socket.destroy(),
    );
  }

  /** Keeps something that the model should hear of, such as a refusal. */
  note(text: string): void {
    const others = this.#notes.filter((note) => note.text !== text).slice(1 - MAX_NOTES);
    this.#notes = [...others, { text, number: ++this.#count }];
  }

  /** Returns what gives the notes from now on, each once. */
  follow(): () => string[] {
    let seen = this.#count;
    return () => {
      const fresh = this.#notes.filter(({ number }) => number > seen);
      seen = this.#count;
      return fresh.map(({ text }) => text);
    };
  }
}

/** Sends programs to the proxy for all but the sandbox's own servers. */
export function throughProxy(env: NodeJS.ProcessEnv, port: number): NodeJS.ProcessEnv {
  const url = `http://127.0.0.1:${port}`;
  const direct = "localhost,127.0.0.1,::1,0.0.0.0";
  const common = { http_proxy: url, https_proxy: url, all_proxy: undefined, no_proxy: direct };
  // Java reads no variable, and Maven 3.9 must be told to heed even these.
  const java = ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(" ");
  return {
    ...env,
    ...common,
    ...Object.fromEntries(Object.entries(common).map(([name, value]) => [name.toUpperCase(), value])),
    // These win over a proxy that the user's own settings name, which is out of reach.
    npm_config_proxy: url,
    npm_config_https_proxy: url,
    PIP_PROXY: url,
    CARGO_HTTP_PROXY: url,
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${java} -Daether.connector.http.useSystemProperties=true`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${java}`.trim(),
  };
}
