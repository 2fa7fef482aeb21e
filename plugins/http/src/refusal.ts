import type { IncomingHttpHeaders } from "node:http";
import { isObject, PieError } from "@pie/kernel";
import { retryAfterMs } from "./retry-after.ts";

const QUOTA = /insufficient_quota|billing_error|credit balance|insufficient (balance|credits)|"code":\s*"?1308\b/i;
const OVERFLOW =
  /prompt is too long|context window|context_length_exceeded|maximum context length|input token count|input is too long|maximum prompt length|reduce the length|context size|exceeded model token limit|"code":\s*"?1261\b/i;
const THINKING = /signature|(thinking|redacted_thinking)`? blocks?|prefix_binding/i;

/** The HTTP status that each type of error inside a stream stands for. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
};

const MAKE_ROOM = "Run /compact, choose a model with a larger window, or start a new conversation.";

const EXPLANATIONS = {
  auth: ["refused the key", "Check the key for this model; `pie models list` shows where it comes from."],
  quota: ["says that the account is out of credit", "Add credit, or choose another model with --model."],
  rate_limit: ["is limiting the rate of requests", undefined],
  server: ["failed", undefined],
  overflow: ["says that the conversation no longer fits the model's context window", MAKE_ROOM],
  too_large: ["says that the request is too large", MAKE_ROOM],
  bad_image: ["rejected an image", undefined],
  bad_thinking: ["rejected earlier thinking", undefined],
  not_found: ["has no such model or address", "Check the model's id and the profile's baseUrl in models.json."],
  rejected: ["rejected the request", undefined],
} as const;

/** A server's complaint as a typed error. `status` is absent for an error inside a stream. */
export function refusal(
  host: string,
  status: number | undefined,
  body: string,
  headers: IncomingHttpHeaders = {},
): PieError {
  const error = errorIn(body);
  if (status !== undefined && status < 400 && !error) {
    const what = headers.location ? `a redirect to ${headers.location}` : (headers["content-type"] ?? "something else");
    return new PieError("not_found", `${host} answered with ${what}, not a stream.`, {
      hint: EXPLANATIONS.not_found[1],
    });
  }
  const implied = [Number(error?.code), STATUS_OF_TYPE[String(error?.type)]].find(
    (code) => code && code >= 400 && code < 600,
  );
  // The rest of the body may quote the request, which can hold any word.
  const complaint = error
    ? JSON.stringify({ code: error.code, type: error.type, message: error.message, more: error.metadata })
    : body;
  const code = classify(status && status >= 400 ? status : (implied ?? 500), complaint);
  const [meaning, hint] = EXPLANATIONS[code];
  const said = typeof error?.message === "string" ? error.message : body.replace(/<[^<>]*>/g, " ");
  const detail = said.replace(/\s+/g, " ").trim().slice(0, 500);
  const message = `${host} ${meaning}${status ? ` (${status})` : ""}${detail ? `: ${detail}` : "."}`;
  return new PieError(code, message, { hint, retryAfterMs: retryAfterMs(headers) });
}

function classify(status: number, body: string): keyof typeof EXPLANATIONS {
  if (status === 402 || QUOTA.test(body)) return "quota";
  if (status === 429) return "rate_limit";
  if (status === 401 || status === 403) return "auth";
  if (OVERFLOW.test(body)) return "overflow";
  if (status === 413) return "too_large";
  if (status >= 500 || status === 408 || status === 409) return "server";
  if (status === 404) return "not_found";
  if (/\bimages?\b|image_url/i.test(body)) return "bad_image";
  return THINKING.test(body) ? "bad_thinking" : "rejected";
}

/** Servers put the error at the top, under `error`, or in a list. */
function errorIn(body: string): Record<string, unknown> | undefined {
  try {
    const [json]: unknown[] = [JSON.parse(body)].flat();
    if (!isObject(json)) return undefined;
    const error = json.error ?? json.detail ?? (json.message && json);
    return isObject(error) ? error : error ? { message: error } : undefined;
  } catch {
    return undefined;
  }
}
