import { type Context, type Entry, estimateTokens, type Message, type Usage, type View } from "@pie/kernel";
import { sum } from "./cut.ts";
import { sizeOf, tokensInText, tokensOf } from "./gauge.ts";
import { modelOf } from "./model.ts";
import { exchanges } from "./touched.ts";
import { dollars, grouped, percent } from "./wording.ts";

const GROUPS = ["prompt", "messages", "plugin", "tool", "file"] as const;
const MAX_ROWS = 10;

type Count = (group: (typeof GROUPS)[number], name: string, tokens: number) => void;

/** What fills the window, and what the conversation has cost. */
export async function breakdown(context: Context): Promise<View> {
  const { conversation } = context;
  const { provider, id, contextWindow } = await modelOf(context);
  const groups = new Map(GROUPS.map((group) => [group, new Map<string, number>()]));
  const count: Count = (group, name, tokens) => {
    const names = groups.get(group);
    if (tokens > 0) names?.set(name, (names.get(name) ?? 0) + tokens);
  };
  countOffer(context, count);
  countMessages(context, count);

  const { tokens: used, scale } = sizeOf(conversation);
  const row = (group: string, name: string, tokens: number): string[] => [
    group,
    name,
    grouped(tokens),
    percent(tokens, contextWindow),
  ];
  const rows = [...groups].flatMap(([group, names]) => {
    const sorted = [...names].sort((a, b) => b[1] - a[1]);
    const rest = sorted.splice(MAX_ROWS);
    if (rest.length > 0) sorted.push([`${rest.length} more`, sum(rest.map(([, tokens]) => tokens))]);
    return sorted.map(([name, tokens]) => row(group, name, tokens * scale));
  });
  const total = row("window", `${provider}/${id}, of ${grouped(contextWindow)}`, used);
  const columns = ["By", "Name", "Tokens", "Share"];
  return { type: "table", columns, rows: [total, ...rows, ...spending(conversation.log.branch)] };
}

function countOffer({ conversation, plugins }: Context, count: Count): void {
  const { sections = {}, tools = [] } = conversation.log.last("offer") ?? {};
  for (const [name, text] of Object.entries(sections)) count("prompt", name, tokensInText(text));
  for (const spec of tools) {
    const tokens = tokensInText(JSON.stringify(spec));
    count("prompt", "tool schemas", tokens);
    count("plugin", plugins.offered("tools").get(spec.name)?.plugin ?? "(removed)", tokens);
    count("tool", spec.name, tokens);
  }
}

function countMessages(context: Context, count: Count): void {
  const { messages } = context.conversation;
  for (const message of messages) {
    if (message.role === "assistant") {
      count(
        "messages",
        "the model's",
        tokensOf({ content: message.content.filter((part) => part.type !== "toolCall") }),
      );
    } else if (message.role === "user") {
      count("messages", message.from ? "summaries and notes" : "yours", tokensOf(message));
      if (message.from) count("plugin", message.from, tokensOf(message));
      for (const part of message.content) {
        const attached = part.type === "text" && /^<file path="(.*)">\n/.exec(part.text)?.[1];
        if (attached) count("file", attached, tokensInText(part.text));
      }
    }
  }
  const tools = context.plugins.offered("tools");
  for (const { call, result, path } of exchanges(messages, context)) {
    const tokens = estimateTokens({ content: [call] }) + tokensOf(result);
    count("messages", "calls and results", tokens);
    count("plugin", tools.get(result.name)?.plugin ?? "(removed)", tokens);
    count("tool", result.name, tokens);
    if (path) count("file", path, tokens);
  }
}

/** Since the conversation began, compacted or not. */
function spending(branch: readonly Entry[]): string[][] {
  const asides = branch.flatMap(({ kind, data }) => (kind === "usage" ? [data as Usage] : []));
  const replies = branch.flatMap(({ kind, data }) => {
    const message = data as Message;
    return kind === "message" && message.role === "assistant" ? [message.usage] : [];
  });
  const all = [...replies, ...asides];
  if (all.length === 0) return [];
  const total = (usages: Usage[], ...fields: Exclude<keyof Usage, "estimated">[]): number =>
    sum(usages.flatMap((usage) => fields.map((field) => usage[field] ?? 0)));
  const spent = (usages: Usage[], what: string): string[] => {
    const cost = usages.some(({ cost }) => cost === undefined) ? "price unknown" : dollars(total(usages, "cost"));
    const tokens = total(usages, "input", "cacheRead", "cacheWrite", "output", "reasoning");
    return ["cost", `${cost} ${what}`, grouped(tokens), ""];
  };
  const [hits, input] = [total(all, "cacheRead"), total(all, "input", "cacheRead", "cacheWrite")];
  return [
    spent(all, "in all"),
    ...(asides.length > 0 ? [spent(asides, "of it for summaries")] : []),
    ["cache", "input read from the cache", grouped(hits), percent(hits, input || 1)],
  ];
}
