import { dirname, isAbsolute, relative } from "node:path";
import { type Call, type Context, type Conversation, messageOf, type View } from "@pie/kernel";
import type {} from "@pie/permissions";
import type {} from "@pie/store";
import { ifReadable, isWithin, Sight, statsOf } from "./disk.ts";
import { isId } from "./entries.ts";
import { forgetAtExit } from "./forget.ts";
import { Journal, treeOf } from "./journal.ts";
import { tidy } from "./prune.ts";
import { MB } from "./settings.ts";
import { elderInode, recover, settle } from "./settle.ts";
import { demandProject, snapshot, workspaceOf } from "./snapshot.ts";
import type { Tree } from "./tree.ts";
import { newId, parsed, type Step, touch, Vault } from "./vault.ts";

const PAUSE_EVERY_MS = 50;
const ANNOUNCE_AFTER_MS = 1500;

const recordings = new WeakMap<Conversation, Recording>();
const warned = new WeakMap<Conversation, string>();

/** Notes what a call is about to change. A failure is shown and logged, but the call goes ahead: it may be the cure. */
export async function record(call: Readonly<Call>, context: Context): Promise<void> {
  const { conversation, signal } = context;
  // Outside a run, the call is the user's own.
  if (!conversation.running || signal.aborted) return;
  const recording = recordings.get(conversation) ?? new Recording(context);
  const gap = await recording.before(call).catch((error: unknown) => (signal.aborted ? "" : warn(context, error)));
  if (!signal.aborted)
    conversation.log.append("checkpoint", { id: recording.id, root: recording.root, ...(gap && { gap }) });
}

function warn({ conversation, show, log }: Context, error: unknown): string {
  const gap = messageOf(error);
  if (warned.get(conversation) === gap) return gap;
  warned.set(conversation, gap);
  log(error);
  show({ type: "notice", level: "warning", text: `Undo will not cover all that this run changes: ${gap}.` });
  return gap;
}

function leftOutNotice(paths: string[]): View {
  const named = paths.slice(-3).join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : "");
  return { type: "notice", level: "info", text: `Too large or unreadable, so not covered by undo: ${named}` };
}

/** One run, from its first call that can change files to its end. */
class Recording {
  readonly id = newId();
  readonly root: string;
  readonly #context: Context;
  readonly #vault: Vault;
  #journal?: Journal;
  #scanning?: Promise<void>;
  #tree?: Tree;
  #treeName = "";
  #treeSuffix = "";

  constructor(context: Context) {
    const { conversation } = context;
    this.#context = context;
    this.root = workspaceOf(context);
    this.#vault = new Vault(context);
    recordings.set(conversation, this);
    // Unlike an observer, a listener is called at once: before the next prompt, a rewind or the exit.
    const unsubscribe = conversation.subscribe(({ type }) => {
      if (type !== "agent_end") return;
      unsubscribe();
      recordings.delete(conversation);
      try {
        this.#finish();
      } catch (error) {
        warn(context, error);
      }
    });
  }

  /** A call that names its files needs no look at the rest of the workspace. */
  async before({ effects }: Readonly<Call>): Promise<undefined> {
    const journal = (this.#journal ??= this.#begin());
    const { realPath } = await this.#context.service("store");
    this.#treeSuffix = await forgetAtExit(this.#context);
    const step: Step = { time: Date.now(), files: {} };
    try {
      for (const { kind, target } of effects ?? [{ kind: "exec" }]) {
        const path = kind === "write" && target && isAbsolute(target) ? realPath(target) : undefined;
        if (path && (await this.#isTemporary(path, realPath))) continue;
        if (path && !statsOf(path)?.isDirectory()) this.#note(step, path);
        else if (kind === "write" || kind === "exec") step.anywhere = true;
      }
      if (step.anywhere) await (this.#scanning ??= this.#scan());
    } finally {
      if (!this.#context.signal.aborted) journal.add(step);
    }
  }

  /** What commands see as /tmp goes when pie does, so nothing in it could be put back. */
  async #isTemporary(path: string, realPath: (path: string) => string): Promise<boolean> {
    if (isWithin(workspaceOf(this.#context), path)) return false;
    const sandbox = await this.#context.optional("sandbox");
    return sandbox !== undefined && isWithin(realPath(sandbox.tempFolder()), path);
  }

  #begin(): Journal {
    this.#vault.create();
    // A run that was killed is settled before this one changes the evidence.
    const previous = this.#context.conversation.log.last("checkpoint")?.id;
    if (isId(previous)) recover(this.#context, this.#vault, previous);
    return new Journal(this.#vault, this.id);
  }

  #note(step: Step, path: string): void {
    const { files } = step;
    // A command may have moved it here, and the tool is about to put a new file in its place.
    const inode = this.#tree && elderInode(statsOf(path), this.id);
    if (inode !== undefined) (step.elders ??= {})[path] = inode;
    files[path] = new Sight(this.#vault.limits.maxFileMB * MB).state(path, this.#vault.keep);
    for (let above = dirname(path); !statsOf(above) && above !== dirname(above); above = dirname(above))
      files[above] = null;
  }

  async #scan(): Promise<void> {
    const [vault, root] = [this.#vault, this.root];
    demandProject(this.#context, root);
    const stats = statsOf(root);
    // Under other limits, other files are left out.
    const common = [stats?.dev, stats?.ino, vault.limits.maxMB, vault.limits.maxFileMB].join("-");
    const name = (this.#treeName = common + this.#treeSuffix);
    const source = statsOf(vault.path("trees", name)) ? name : common;
    const stored = vault.read("trees", source);
    // From here on, no pruning takes the content that it names.
    if (stored) vault.write("running", treeOf(this.id), stored);
    const earlier = parsed<Tree>(stored);
    const old = earlier?.root === root ? earlier : undefined;
    const leftOut: string[] = [];
    const tree = await this.#pausing(snapshot(this.#context, vault, { root, old, closing: false, leftOut }));
    if (leftOut.length > 0) this.#context.show(leftOutNotice(leftOut.map((path) => relative(root, path))));
    if (tree === old) ifReadable(() => touch(vault.path("trees", source)));
    else {
      const json = Buffer.from(JSON.stringify(tree));
      vault.write("running", treeOf(this.id), json);
      vault.write("trees", name, json);
    }
    this.#tree = tree;
  }

  /** Lets the screen be drawn and an abort be heard. */
  async #pausing<T>(work: Generator<void, T>): Promise<T> {
    const { signal, show } = this.#context;
    const text = "Taking a checkpoint of the workspace, for undo. The next will be quicker.";
    const announcing = setTimeout(() => show({ type: "notice", level: "info", text }), ANNOUNCE_AFTER_MS);
    try {
      for (let next = work.next(), paused = Date.now(); ; next = work.next()) {
        if (next.done) return next.value;
        if (Date.now() - paused < PAUSE_EVERY_MS) continue;
        await new Promise((resolve) => setImmediate(resolve));
        signal.throwIfAborted();
        paused = Date.now();
      }
    } finally {
      clearTimeout(announcing);
    }
  }

  #finish(): void {
    if (!this.#journal) return;
    try {
      settle(this.#context, this.#vault, { id: this.id, steps: this.#journal.steps, tree: this.#tree });
    } finally {
      this.#journal.close();
      tidy(this.#vault, [this.id, treeOf(this.id), this.#treeName]);
    }
  }
}
