import type {} from "@pie/http";
import { definePlugin } from "@pie/kernel";
import { address } from "./address.ts";
import { CompletionReader } from "./completion-reader.ts";
import { completionBody } from "./completion-request.ts";

export default definePlugin({
  needs: { http: "@pie/http", credentials: "@pie/models" },
  providers: {
    async "openai-completions"(request, reply, { service, conversation, signal }) {
      const http = await service("http");
      const key = await (await service("credentials")).keyFor(request.model);
      const { url, headers } = await address(request.model, key, "/chat/completions");
      const body = http.jsonBody(completionBody(request, conversation.log.id));
      const reader = new CompletionReader(reply);
      await http.stream(url, { headers, body, signal }, reader.read);
      return reader.end();
    },
  },
});
