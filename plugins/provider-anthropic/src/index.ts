import type {} from "@pie/http";
import { definePlugin } from "@pie/kernel";
import { address } from "./address.ts";
import { MessageReader } from "./reader.ts";
import { messagesBody } from "./request.ts";

export default definePlugin({
  needs: { http: "@pie/http", credentials: "@pie/models" },
  providers: {
    async "anthropic-messages"(request, reply, { service, signal }) {
      const http = await service("http");
      const key = await (await service("credentials")).keyFor(request.model);
      const { url, headers } = await address(request.model, key);
      const reader = new MessageReader(reply);
      await http.stream(url, { headers, body: http.jsonBody(messagesBody(request)), signal }, reader.read);
      return reader.end();
    },
  },
});
