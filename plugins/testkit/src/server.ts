import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Model, messageOf } from "@pie/kernel";
import { type Step, toStep } from "./script.ts";
import { completions } from "./wire/completions.ts";
import { demand, type WireFormat } from "./wire/format.ts";
import { messages } from "./wire/messages.ts";

export type Api = "openai-completions" | "anthropic-messages";
export const APIS: Api[] = ["openai-completions", "anthropic-messages"];

/** A step, with what can go wrong on a network. */
export interface WireStep extends Step {
  /** Answers with this instead of a reply. */
  error?: { status: number; body: object | string; headers?: Record<string, string> };
  /** Sends the encoded events its own way: cut short, split, delayed or changed. */
  deliver?(events: string[], response: ServerResponse): unknown;
}

export interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  body: { messages: unknown[] } & Record<string, unknown>;
  /** Why the request was refused, if it was. */
  refusal?: string;
}

export interface ModelServer extends AsyncDisposable {
  /** Its origin, such as http://127.0.0.1:4000. */
  url: string;
  /** What is left of the script; push to add to it. */
  replies: (string | WireStep)[];
  requests: Received[];
  /** How many connections were opened. */
  connections: number;
  /** A model that is served here. */
  model(api?: Api, fields?: Partial<Model>): Model;
  /** A models.json whose default is that model. */
  modelsJson(api?: Api, fields?: Partial<Model>): object;
}

const FORMATS: Record<string, WireFormat<never>> = { "/v1/chat/completions": completions, "/v1/messages": messages };
export const TEST_KEY = "sk-test-0123456789abcdefghij";

/** The events of a reply, for a server that encodes ahead of time. */
export function encodeReply(api: Api, step: string | Step, turn: number): string[] {
  const format = api === "anthropic-messages" ? messages : completions;
  return format.encode(toStep(step), turn, {
    model: "scripted",
    max_tokens: 1,
    messages: [],
    stream_options: { include_usage: true },
  });
}

/** A scripted model on loopback. Like the real services, it refuses an invalid history with a 400. */
export async function modelServer(script: (string | WireStep)[] = []): Promise<ModelServer> {
  const http = createServer({ noDelay: true }, (request, response) => {
    const format = FORMATS[new URL(request.url ?? "", "http://host").pathname];
    if (!format) return sendError(response, { status: 404, body: "Not Found" });
    buffer(request)
      .then((bytes) =>
        answer(
          format,
          { url: request.url ?? "", headers: request.headers, body: JSON.parse(String(bytes), wellFormedOnly) },
          response,
        ),
      )
      .catch((error: unknown) => sendError(response, { status: 400, body: format.errorBody(messageOf(error)) }));
  });

  async function answer(format: WireFormat<never>, received: Received, response: ServerResponse): Promise<void> {
    server.requests.push(received);
    try {
      format.check(received.body as never);
      demand(server.replies.length > 0, "The script has no more replies.");
    } catch (error) {
      received.refusal = messageOf(error);
      throw error;
    }
    const step: WireStep = toStep(server.replies.shift() ?? "");
    if (step.error) return sendError(response, step.error);
    const events = format.encode(step, server.requests.length, received.body as never);
    response.setHeader("content-type", "text/event-stream");
    if (step.deliver) await step.deliver(events, response);
    else response.end(events.join(""));
  }

  await once(http.listen(0, "127.0.0.1"), "listening");
  http.on("connection", () => server.connections++);
  const server: ModelServer = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    replies: [...script],
    requests: [],
    connections: 0,
    model: (api = "openai-completions", fields = {}) => ({
      provider: "test",
      api,
      baseUrl: api === "anthropic-messages" ? server.url : `${server.url}/v1`,
      id: "scripted",
      input: ["text", "image"],
      contextWindow: 1_000_000,
      maxTokens: 32_000,
      cost: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 },
      ...fields,
    }),
    modelsJson(api, fields) {
      const { provider, api: spoken, baseUrl, ...model } = server.model(api, fields);
      const profiles = { [provider]: { api: spoken, baseUrl, apiKey: TEST_KEY, models: [model] } };
      return { profiles, defaults: { provider, modelId: model.id } };
    },
    async [Symbol.asyncDispose]() {
      http.closeAllConnections();
      await once(http.close(), "close");
    },
  };
  return server;
}

function sendError(response: ServerResponse, { status, body, headers }: NonNullable<WireStep["error"]>): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, {
    "content-type": typeof body === "string" ? "text/plain" : "application/json",
    ...headers,
  });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

function wellFormedOnly(_key: string, value: unknown): unknown {
  demand(typeof value !== "string" || value.isWellFormed(), "The request body is not valid JSON: lone surrogate");
  return value;
}
