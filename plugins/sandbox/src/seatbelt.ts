import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import type { Pie } from "@pie/kernel";
import type { Child, Exec } from "@pie/shell";
import type { Backend, Job, Status } from "./backend.ts";
import { withRedirects } from "./git.ts";
import { throughProxy, type Visitor } from "./network/visitor.ts";
import { isWithin } from "./paths.ts";
import { standInFor } from "./secrets.ts";

const PROGRAM = "/usr/bin/sandbox-exec";

// No launch services, Apple events or keychain: each would act for a command outside. Go needs trustd for TLS.
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read pseudo-tty ipc-posix-shm ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow file-write-data file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.trustd.agent"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const OPEN_NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)`;

/** macOS has no namespaces: each command is started under a profile, and shares the machine's loopback. */
export class Seatbelt implements Backend {
  readonly #pie: Pie;
  readonly #proxies = new WeakMap<Visitor, Promise<number>>();
  #npmrc?: string;

  constructor(pie: Pie) {
    this.#pie = pie;
  }

  probe(): Promise<Status> {
    return new Promise((resolve) =>
      execFile(PROGRAM, ["-p", BASE, "/usr/bin/true"], (error, _, stderr) => {
        const reason = `sandbox-exec failed: ${stderr.trim() || error?.message}`;
        const remedy = "Start pie from a terminal that is not itself in a sandbox.";
        resolve(error ? { active: false, reason, remedy } : { active: true, kind: "Seatbelt" });
      }),
    );
  }

  async spawn(job: Job, inner: Exec): Promise<Child> {
    const { spec, confinement, visitor } = job;
    // `inner` starts from the whole environment again, so what was withheld is removed by name.
    const removed = Object.fromEntries(Object.keys(this.#pie.env).map((name) => [name, undefined]));
    const own = { ...removed, ...this.#npmSettings(job), ...spec.env };
    const env = confinement.network === "open" ? own : throughProxy(own, await this.#proxyFor(visitor));
    const args = [...seatbeltArgs(job), "--", spec.program, ...(spec.args ?? [])];
    return inner.spawn({ ...spec, program: PROGRAM, args, env });
  }

  /** A file cannot be replaced here as it is on Linux, so npm is pointed at a copy. */
  #npmSettings({ confinement, own }: Job): NodeJS.ProcessEnv {
    const original = join(this.#pie.env.HOME ?? "/", ".npmrc");
    if (!own.output || !confinement.hidden.includes(original)) return {};
    this.#npmrc ??= standInFor(original);
    const copy = join(own.output, "npmrc");
    writeFileSync(copy, this.#npmrc);
    return { npm_config_userconfig: copy };
  }

  #proxyFor(visitor: Visitor): Promise<number> {
    const listen = async (): Promise<number> => {
      const server = createServer({ allowHalfOpen: true }, (socket) => visitor.receive(socket.on("error", () => {})));
      this.#pie.onUnload(() => server.close());
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      return (server.address() as AddressInfo).port;
    };
    const port = this.#proxies.get(visitor) ?? listen();
    this.#proxies.set(visitor, port);
    return port;
  }
}

/** The profile and its parameters. No path is ever part of the profile's text. */
export function seatbeltArgs({ confinement, own }: Pick<Job, "confinement" | "own">): string[] {
  const paths: string[] = [];
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const writable = [...confinement.writable, own.temp, ...own.caches];
  const readOnly = [...withRedirects(confinement.readOnly), ...(own.output ? [own.output] : [])];
  const guarded = [...readOnly, ...confinement.hidden];
  // The last rule that matches wins, so a deeper place comes later.
  const rules = [
    ...writable.map((path) => ({ path, rule: "allow file-read* file-write*" })),
    ...readOnly.map((path) => ({ path, rule: "deny file-write*" })),
    ...confinement.hidden.map((path) => ({ path, rule: "deny file-read* file-write*" })),
  ].sort((a, b) => a.path.length - b.path.length);
  // A rule names a path, so the folders above it must keep their names.
  const above = (path: string): string[] =>
    path !== "/" && writable.some((open) => isWithin(dirname(path), open))
      ? [dirname(path), ...above(dirname(path))]
      : [];
  const pinned = new Set([...writable, ...guarded.flatMap(above)]);
  const profile = [
    BASE,
    ...(confinement.network === "open" ? [OPEN_NETWORK] : []),
    `(allow network-bind network-outbound (subpath ${param(own.temp)}))`,
    ...rules.map(({ path, rule }) => `(${rule} (subpath ${param(path)}))`),
    ...[...pinned].map((path) => `(deny file-write-unlink (literal ${param(path)}))`),
  ];
  return ["-p", profile.join("\n"), ...paths.flatMap((path, index) => ["-D", `P${index}=${path}`])];
}
