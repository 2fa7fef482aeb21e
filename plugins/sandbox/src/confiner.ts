import { mkdirSync } from "node:fs";
import { join, normalize } from "node:path";
import { type Conversation, type Pie, PieError } from "@pie/kernel";
import type { Asker, Confinement, Sandbox } from "@pie/permissions";
import type { Child, Exec, ProcessSpec, Shell } from "@pie/shell";
import type { Backend, Job, Status } from "./backend.ts";
import { type Caches, cacheFolder, prepareCaches } from "./caches.ts";
import { explain } from "./explain.ts";
import { Visitor } from "./network/visitor.ts";
import { PATHS_IN_TEMP, statOf } from "./paths.ts";
import { withoutSecrets } from "./secrets.ts";

const confiners = new WeakMap<Pie, Promise<Confiner>>();

export function confinerOf(pie: Pie): Promise<Confiner> {
  const confiner = confiners.get(pie) ?? pie.optional("shell").then((shell) => new Confiner(pie, shell));
  confiners.set(pie, confiner);
  return confiner;
}

/** Decides where each command runs, and with what. */
export class Confiner implements Sandbox {
  readonly #pie: Pie;
  readonly #shell?: Shell;
  readonly #visitors = new WeakMap<object, Visitor>();
  #backend?: Promise<Backend>;
  #status?: Promise<Status>;
  #caches?: Caches;
  #prepared = false;
  #warned = false;
  #closed = false;

  constructor(pie: Pie, shell?: Shell) {
    this.#pie = pie;
    this.#shell = shell;
    pie.onUnload(() => (this.#closed = true));
  }

  status = (): Promise<Status> => (this.#status ??= this.#load().then((backend) => backend.probe()));

  tempFolder = (): string => this.#folders().temp;

  endAll = async (): Promise<boolean> => (await this.#backend)?.endAll?.() ?? false;

  async spawn(spec: ProcessSpec, inner: Exec): Promise<Child> {
    if (this.#closed) throw new PieError("not_started", `Could not start ${spec.program}: pie is shutting down.`);
    const { asker = this.#pie as Asker, ...rest } = spec;
    const confinement = spec.unconfined ? undefined : await this.#confinement(asker.conversation);
    if (!confinement) return inner.spawn(spec);
    const status = await this.status();
    if (!status.active) {
      this.#goWithout(status, confinement, asker);
      return inner.spawn(spec);
    }

    const caches = (this.#caches ??= prepareCaches(this.#pie));
    const own = { ...this.#folders(), caches: caches.folders };
    const env = {
      ...withoutSecrets(await (await this.#pie.service("shell")).environment()),
      ...caches.env,
      TMPDIR: own.temp,
      ...spec.env,
    };
    const visitor = this.#visitor(asker, confinement);
    const job: Job = { spec: { ...rest, cwd: spec.cwd ?? this.#pie.cwd, env }, confinement, own, visitor };
    const news = visitor.follow();
    const child = await (await this.#load()).spawn(job, inner);
    return { ...child, explain: (outcome) => explain(outcome, news(), job, this.#pie) };
  }

  /** Starts the first sandbox while the gate is still judging the first command. */
  async prepare(conversation: Conversation): Promise<void> {
    if (this.#prepared) return;
    this.#prepared = true;
    const confinement = await this.#confinement(conversation);
    if (!confinement || this.#closed) return;
    const caches = (this.#caches ??= prepareCaches(this.#pie));
    (await this.#load()).prepare?.({ confinement, own: { ...this.#folders(), caches: caches.folders } });
  }

  /** The file that a path in /tmp means to a command. One that only the machine's own /tmp has stays as it is. */
  async pathOutside(path: string, conversation: Conversation): Promise<string> {
    const [, first, name, ...rest] = normalize(path).split("/");
    if (process.platform !== "linux" || first !== "tmp" || !name) return path;
    const confinement = await this.#confinement(conversation);
    if (!confinement || confinement.writable.includes("/tmp")) return path;
    const inside = join(this.tempFolder(), name, ...rest);
    const isOurs = statOf(inside) !== undefined || !statOf(join("/tmp", name));
    return isOurs && (await this.status()).active ? inside : path;
  }

  /** For a command that ran outside: where the files are that its paths in /tmp mean to other commands. */
  async tempNote(command: string, conversation: Conversation): Promise<string | undefined> {
    const moved: string[] = [];
    for (const path of new Set(command.match(PATHS_IN_TEMP))) {
      const real = await this.pathOutside(path, conversation);
      if (real !== path && statOf(real) && !statOf(path)) moved.push(`${path} is ${real}`);
    }
    return moved.length > 0
      ? `Sandbox: /tmp is another folder outside. There, your ${moved.join(", and ")}`
      : undefined;
  }

  async #confinement(conversation?: Conversation): Promise<Confinement | undefined> {
    return (await this.#pie.service("policy")).confinement(conversation);
  }

  #goWithout({ reason, remedy }: Status & { active: false }, { writable }: Confinement, asker: Asker): void {
    // What is run for a conversation has passed the gate, which stands in for the sandbox.
    if (writable.length === 0 && !asker.conversation) {
      const message = `Not run: nothing may change now, and no sandbox can see to that: ${reason}.`;
      throw new PieError("no_sandbox", message, { hint: remedy });
    }
    if (this.#warned) return;
    this.#warned = true;
    asker.show({ type: "notice", level: "warning", text: `Commands run with no sandbox: ${reason}.`, hint: remedy });
  }

  #visitor(asker: Asker, confinement: Confinement): Visitor {
    const key = asker.conversation ?? this.#pie;
    const visitor = this.#visitors.get(key) ?? new Visitor(this.#pie, asker, confinement);
    this.#visitors.set(key, visitor);
    return Object.assign(visitor, { asker, confinement });
  }

  #folders(): { output?: string; temp: string } {
    try {
      const output = this.#shell?.privateFolder();
      if (output) {
        const temp = join(output, "tmp");
        if (!statOf(temp)) mkdirSync(temp);
        return { output, temp };
      }
    } catch {
      // A full or read-only temporary folder must not stop commands.
    }
    return { temp: cacheFolder(this.#pie, "tmp") ?? "/dev/shm" };
  }

  #load(): Promise<Backend> {
    return (this.#backend ??= loadBackend(this.#pie, this.#shell));
  }
}

async function loadBackend(pie: Pie, shell?: Shell): Promise<Backend> {
  if (!shell) return none("it needs the shell plugin", "Run: pie extensions enable shell");
  if (process.platform === "linux") return new (await import("./linux/bubblewrap.ts")).Bubblewrap(pie, shell);
  if (process.platform === "darwin") return new (await import("./seatbelt.ts")).Seatbelt(pie);
  const system = process.platform === "win32" ? "Windows" : process.platform;
  return none(`pie has none for ${system}`, "Run pie in WSL 2 or a container.");
}

const none = (reason: string, remedy: string): Backend => ({
  probe: () => Promise.resolve({ active: false, reason, remedy }),
  spawn: () => Promise.reject(new PieError("no_sandbox", `Not run: ${reason}.`)),
});
