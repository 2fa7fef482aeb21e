import {
  type CommandResult,
  type Conversation,
  type Entries,
  type Host,
  type Log,
  type Pie,
  PieError,
  type View,
} from "@pie/kernel";
import { apply } from "./apply.ts";
import { nothingTo } from "./choose.ts";
import { isConflict, isOpen, type Move, plan } from "./plan.ts";
import { tally } from "./prune.ts";
import { type FileReport, gapLines, listed, listing, noteFor, patchOf, reportOf } from "./report.ts";
import type { FileChange } from "./service.ts";
import { workspaceOf } from "./snapshot.ts";
import { type Item, type Route, promptOf, reversed, Timeline } from "./timeline.ts";
import { newId, Vault } from "./vault.ts";

export { choose } from "./choose.ts";

const MAX_CONFLICTS_SHOWN = 10;
const DONE = { undo: "Undone:", redo: "Redone:" };

export interface Choices {
  "dry-run"?: boolean;
  yes?: boolean;
  force?: boolean;
  skip?: boolean;
}

/** Undo, redo, diff and rewind, for commands, slash commands and the service alike. */
export class Restorer {
  readonly #host: Host;
  readonly #vault: Vault;
  readonly #timeline: Timeline;
  readonly #root: string;

  constructor(pie: Pie, host: Host = pie) {
    this.#host = host;
    this.#vault = new Vault(pie);
    this.#timeline = new Timeline(pie, this.#vault);
    this.#root = workspaceOf(pie);
  }

  async reverse(action: "undo" | "redo", conversation: Conversation, given: Choices): Promise<CommandResult> {
    if (given.force && given.skip) throw new PieError("usage", "Give --force or --skip, not both.");
    const { log } = idle(conversation);
    const { item, route } = this.#latest(log, action);
    const { changes, gaps } = reversed(route);
    const prompt = promptOf(log, item);
    const heading = prompt ? `Run: ${prompt}\n` : "";
    const result = (title: string, moves: Move[], applied: boolean): CommandResult => {
      const files = this.#reports(moves);
      return { data: { sessionId: log.id, prompt, applied, files, gaps }, view: listing(heading + title, files, gaps) };
    };
    if (given["dry-run"])
      return result(`To ${action}:`, this.#showConflicts(plan(this.#vault, changes, given.force)), false);

    const present = log.branch.at(-1);
    const choices = given.yes ? given : await this.#confirm(action, heading, { changes, gaps }, given);
    if (!choices)
      return {
        data: { sessionId: log.id, applied: false, files: [], gaps },
        view: { type: "text", text: "Nothing was changed." },
      };
    if (idle(conversation).log.branch.at(-1) !== present)
      throw new PieError("busy", "The conversation went on meanwhile.", { hint: "Try again." });

    // Planned afresh, since files may have changed while the user was thinking.
    const moves = plan(this.#vault, changes, choices.force);
    const open = (): Move[] => (choices.skip ? [] : moves.filter(isOpen));
    const id = newId();
    const append = (): void => {
      const left = open().map(({ path }) => path);
      log.append("restore", {
        id,
        action,
        root: this.#root,
        of: item.id,
        ...(left.length > 0 && { left }),
        note: noteFor(action, this.#reports(moves)),
      });
    };
    const acts = moves.some(({ obstacle }) => !obstacle);
    if (acts || open().length === 0) this.#perform(id, moves, append);
    this.#showConflicts(moves);
    const title = acts
      ? DONE[action]
      : moves.length > 0 || gaps.length > 0
        ? "Nothing was changed."
        : "The files are already as they were.";
    return {
      ...result(title, moves, acts),
      failure: open().length > 0 ? unfinished(action, open().length) : undefined,
    };
  }

  /** What the next undo would take back. */
  diff(log: Log): { files: FileReport[]; gaps: string[]; views: View[] } {
    const { changes, gaps } = this.#latest(log, "undo").route;
    const sorted = listed(changes).sort((a, b) => (a.path < b.path ? -1 : 1));
    const files = sorted.map((change) => ({ ...reportOf(this.#root, change), patch: patchOf(this.#vault, change) }));
    const views = files.map(({ path, patch }): View => ({ type: "diff", path, patch }));
    return {
      files,
      gaps,
      views: [...views, ...gapLines(gaps).map((text): View => ({ type: "notice", level: "warning", text }))],
    };
  }

  preview(log: Log, to: number): FileChange[] {
    try {
      return this.#reports(plan(this.#vault, this.#timeline.route(log, to).changes));
    } catch (error) {
      // The conversation can still go back.
      if (!(error instanceof PieError) || error.code !== "checkpoint_expired") throw error;
      this.#host.show({ type: "notice", level: "warning", text: error.message, hint: error.details.hint });
      return [];
    }
  }

  rewind(conversation: Conversation, to: number, { force, skip }: Choices = {}): () => void {
    const { changes, gaps, items } = this.#timeline.route(idle(conversation).log, to);
    for (const item of items) this.#timeline.demandHere(item);
    const [id, moves] = [newId(), plan(this.#vault, changes, force)];
    if (moves.length + gaps.length === 0) return () => {};
    const open = (): Move[] => (skip ? [] : moves.filter(isOpen));
    if (open().length > 0) throw stuck("Nothing was rewound", this.#reports(this.#showConflicts(open())));
    this.#perform(id, moves);
    const files = this.#reports(moves);
    this.#host.show(listing("Files put back:", files, gaps));
    const entry: Entries["restore"] = { id, action: "rewind", root: this.#root, note: noteFor("rewind", files) };
    const logIt = (): void => void conversation.log.append("restore", entry);
    if (open().length === 0) return logIt;
    // Some could not be written. The conversation stays, so that the rewind can be repeated or undone.
    logIt();
    throw stuck("The rewind is unfinished", this.#reports(open()));
  }

  #latest(log: Log, action: "undo" | "redo"): { item: Item; route: Route } {
    const item = this.#timeline.next(log, action);
    if (!item) throw nothingTo(action, `the conversation ${log.id}`);
    this.#timeline.demandHere(item);
    return { item, route: this.#timeline.changesOf(item) };
  }

  /** Where nobody can be asked, giving the command was the answer. */
  async #confirm(
    action: "undo" | "redo",
    heading: string,
    { changes, gaps }: Route,
    given: Choices,
  ): Promise<Choices | undefined> {
    const moves = plan(this.#vault, changes, given.force);
    if (moves.length === 0) return given;
    const verb = action === "undo" ? "Undo" : "Redo";
    const conflicts = !given.skip && moves.some(isConflict);
    const options = [
      { value: "yes", label: conflicts ? `${verb} the rest, and decide on the conflicts later` : verb },
      ...(conflicts
        ? [
            { value: "skip", label: `${verb} the rest, and keep the conflicting files as they are` },
            { value: "force", label: `${verb} all, and overwrite the conflicting files` },
          ]
        : []),
      { value: "no", label: "Cancel" },
    ];
    const detail = listing(heading.trim(), this.#reports(moves), gaps);
    const answer = await this.#host.ask({ type: "choice", title: `${verb} these changes?`, detail, options });
    if (answer.status !== "answered") return answer.status === "unavailable" ? given : undefined;
    const chosen = options.find(({ value }) => value === answer.value)?.value ?? "no";
    return chosen === "no" ? undefined : { ...given, [chosen]: true };
  }

  /** The checkpoint is stored and logged first, so that a restore cut short can be taken back too. */
  #perform(id: string, moves: Move[], logIt?: () => void): void {
    const save = (): void => {
      const changes = moves.flatMap(({ path, before, after, byTool, obstacle }) =>
        obstacle ? [] : { path, before, after, byTool },
      );
      this.#vault.save(id, { changes, steps: [] });
      logIt?.();
    };
    this.#vault.create();
    save();
    apply(this.#vault, moves);
    if (moves.some(({ obstacle }) => obstacle === "failed")) save();
    tally(this.#vault);
  }

  #showConflicts(moves: Move[]): Move[] {
    const conflicts = moves.filter(isConflict);
    for (const move of conflicts.slice(0, MAX_CONFLICTS_SHOWN)) {
      const patch = `\\ A conflict: this is what --force would do\n${patchOf(this.#vault, move)}`;
      this.#host.show({ type: "diff", path: reportOf(this.#root, move).path, patch });
    }
    return moves;
  }

  #reports(moves: Move[]): FileReport[] {
    return listed(moves).map((move) => reportOf(this.#root, move));
  }
}

function idle(conversation: Conversation): Conversation {
  if (conversation.running) throw new PieError("busy", "A task is running.", { hint: "Wait for it, or stop it." });
  return conversation;
}

const unfinished = (action: string, count: number): PieError =>
  new PieError("conflict", `${count === 1 ? "1 path was" : `${count} paths were`} left as found.`, {
    hint: `Run ${action} again: with --force to overwrite conflicts, or with --skip to keep them and move on.`,
  });

function stuck(outcome: string, files: FileReport[]): PieError {
  const named = files.slice(0, MAX_CONFLICTS_SHOWN).map(({ path, reason }) => `${JSON.stringify(path)} (${reason})`);
  if (files.length > named.length) named.push(`and ${files.length - named.length} more`);
  return new PieError("conflict", `${outcome}: ${named.join(", ")}.`, {
    hint: "Rewind again: with --force to overwrite conflicts, --skip to keep them, or --no-files.",
  });
}
