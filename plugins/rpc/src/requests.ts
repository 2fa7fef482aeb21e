import {
  type Content,
  type Conversation,
  type Pie,
  PieError,
  type RunResult,
  type Static,
  type TObject,
  Type,
  toContent,
} from "@pie/kernel";
import type {} from "@pie/models";
import type { Template } from "@pie/skills";
import type { Questions } from "./questions.ts";

export interface Served {
  pie: Pie;
  conversation: Conversation;
  questions: Questions;
  /** The run that an abort is stopping; later requests wait for its end. */
  aborting?: Promise<RunResult>;
}

interface Request<Fields extends TObject = TObject> {
  fields: Fields;
  /** Gives the response's data. */
  handle(fields: Static<Fields>, served: Served): unknown;
}

const request = <Fields extends TObject>(fields: Fields, handle: Request<Fields>["handle"]): Request<Fields> => ({
  fields,
  handle,
});

const Nothing = Type.Object({});
const QueueMode = Type.Object({ mode: Type.Union([Type.Literal("one-at-a-time"), Type.Literal("all")]) });
const Image = Type.Object({ type: Type.Optional(Type.Literal("image")), mimeType: Type.String(), data: Type.String() });
const UserInput = Type.Object({ message: Type.String({ pattern: "\\S" }), images: Type.Optional(Type.Array(Image)) });

const contentOf = ({ message, images = [] }: Static<typeof UserInput>): Content => [
  ...toContent(message.toWellFormed()),
  ...images.map((image) => ({ ...image, type: "image" as const })),
];

/** With no run to join, a queued message starts one; else a client that was a moment late would be ignored. */
const queue = (name: "steer" | "followUp"): Request<typeof UserInput> =>
  request(UserInput, (input, { conversation }) => {
    if (conversation.running) conversation[name](contentOf(input));
    else void conversation.prompt(contentOf(input));
  });

const templates = async (pie: Pie): Promise<Template[]> => (await pie.optional("templates"))?.list() ?? [];

/** Everything that a client can send, by its `type`. */
export const REQUESTS: Record<string, Request> = {
  prompt: request(UserInput, (input, { conversation }) => {
    const slash = conversation.slash(input.message);
    if (slash) return slash.then((view) => ({ view }));
    void conversation.prompt(contentOf(input));
  }),
  steer: queue("steer"),
  follow_up: queue("followUp"),
  abort: request(Nothing, async (_, served) => {
    served.conversation.abort();
    served.aborting = served.conversation.running;
    return { unsent: (await served.aborting)?.unsent ?? [] };
  }),
  command: request(Type.Object({ command: Type.String() }), async ({ command }, { pie, conversation }) => {
    const line = command.replace(/^\/?/, "/");
    const slash = conversation.slash(line);
    if (slash) return { view: await slash };
    const [word] = line.toLowerCase().split(/\s/, 1);
    if (!(await templates(pie)).some(({ name }) => `/${name}` === word)) {
      throw new PieError("unknown_command", `There is no slash command ${command}.`, {
        hint: "get_commands lists them.",
      });
    }
    void conversation.prompt(line);
    return {};
  }),
  answer: request(
    Type.Object({ questionId: Type.String(), value: Type.Optional(Type.Unknown()) }),
    ({ questionId, value }, { questions }) => questions.answer(questionId, value),
  ),
  set_steering_mode: request(QueueMode, ({ mode }, { conversation }) => void (conversation.queueModes.steer = mode)),
  set_follow_up_mode: request(
    QueueMode,
    ({ mode }, { conversation }) => void (conversation.queueModes.followUp = mode),
  ),
  get_commands: request(Nothing, async (_, { pie }) => ({
    commands: [
      ...[...pie.plugins.offered("slash")].map(([name, { plugin, declared }]) => ({ name, plugin, ...declared })),
      ...(await templates(pie)).map((template) => ({ ...template, template: true })),
    ],
  })),
  get_messages: request(Nothing, (_, { conversation }) => ({ messages: [...conversation.messages] })),
  get_state: request(Nothing, async (_, { pie, conversation }) => {
    const model = await pie
      .optional("models")
      .then((models) => models?.choose(conversation))
      .catch(() => undefined);
    return {
      sessionId: conversation.log.id,
      model: model ? { provider: model.provider, id: model.id, contextWindow: model.contextWindow } : null,
      thinking: conversation.thinking ?? null,
      running: conversation.running !== undefined,
      messageCount: conversation.messages.length,
      queues: conversation.queues,
      queueModes: conversation.queueModes,
    };
  }),
};
