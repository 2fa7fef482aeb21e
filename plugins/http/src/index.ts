import { definePlugin, Type } from "@pie/kernel";
import { jsonBody } from "./json-body.ts";
import { Connections } from "./request.ts";
import type { Http } from "./service.ts";
import { streamEvents } from "./stream.ts";

export type * from "./service.ts";

const seconds = (fallback: number, description: string) =>
  Type.Number({ default: fallback, exclusiveMinimum: 0, maximum: 86_400, description });

const Settings = Type.Object({
  firstEventSeconds: seconds(600, "How long a model may take to start its reply."),
  idleSeconds: seconds(300, "How long a reply may stall once it has started."),
});

export default definePlugin({
  settings: Settings,
  services: {
    http(pie): Http {
      const connections = new Connections();
      pie.onUnload(() => connections.close());
      const limits = pie.settings(Settings);
      return {
        request: (url, options) => connections.request(url, options),
        async stream(url, options, onEvent) {
          const credentials = await pie.optional("credentials");
          const redact = (text: string): string => credentials?.redact(text) ?? text;
          const send = (signal: AbortSignal) => connections.request(url, { ...options, signal });
          return streamEvents(send, { ...limits, url, signal: options.signal, onEvent, redact });
        },
        jsonBody,
      };
    },
  },
});
