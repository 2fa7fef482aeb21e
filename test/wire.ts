import http from "@pie/http";
import models from "@pie/models";
import anthropic from "@pie/provider-anthropic";
import openai from "@pie/provider-openai";
import retry from "@pie/retry";
import { harness, modelServer } from "@pie/testkit";
import { Type, tool } from "@pie/kernel";

const echo = tool({
  description: "Echo.",
  input: Type.Object({ text: Type.Optional(Type.String()) }),
  effects: [],
  run: ({ text = "" }) => `echo ${text}`,
});

/** The real providers and HTTP layer in a kernel, against the scripted server. Retries do not wait. */
export async function wired(api, replies, { settings, model, tools, env, retries = 0 } = {}) {
  const server = await modelServer(replies);
  const pie = await harness({
    plugins: { http, models, openai, anthropic, retry, tools: { tools: { echo, ...tools } } },
    files: { "~/.pie/models.json": server.modelsJson(api, model) },
    settings: { retry: { retries, firstDelaySeconds: 0 }, ...settings },
    env,
  });
  pie.conversation.model = undefined;
  return {
    ...pie,
    server,
    async [Symbol.asyncDispose]() {
      await pie[Symbol.asyncDispose]();
      await server[Symbol.asyncDispose]();
    },
  };
}

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
