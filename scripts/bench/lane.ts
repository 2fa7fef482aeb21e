import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { type Api, encodeReply, type Scratch, type Step, scratch } from "@pie/testkit";

export type Figures = Record<string, number>;

export const PIE = fileURLToPath(new URL("../../dist/pie.cjs", import.meta.url));
// On Linux, maxRSS starts at that of the parent, which here can be the larger.
const PEAK_KB =
  process.platform === "linux"
    ? '/VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]'
    : "String(process.resourceUsage().maxRSS)";
const REPORT_MEMORY = `const fs = require("fs"); process.on("exit", () => fs.writeSync(3, ${PEAK_KB}));`;

/** A new user with a scripted model. Replies are encoded ahead and requests are not parsed, to keep the server out of the figures. */
export class Lane {
  readonly place: Scratch = scratch({ "~/memory.cjs": REPORT_MEMORY });
  lastRequest: Buffer = Buffer.alloc(0);
  readonly #api: Api;
  readonly #server: Server;
  #replies: Buffer[] = [];

  private constructor(api: Api) {
    this.#api = api;
    this.#server = createServer({ noDelay: true }, (request, response) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk: Buffer) => chunks.push(chunk));
      request.on("end", () => {
        if (this.#replies.length === 1) this.lastRequest = Buffer.concat(chunks);
        response.setHeader("content-type", "text/event-stream").end(this.#replies.shift());
      });
    });
  }

  static async open(api: Api): Promise<Lane> {
    const lane = new Lane(api);
    await once(lane.#server.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${(lane.#server.address() as AddressInfo).port}/v1`;
    const models = [{ id: "scripted", contextWindow: 20_000_000, maxTokens: 1_000_000 }];
    lane.place.write({
      "~/.pie/models.json": { profiles: { bench: { api, baseUrl, apiKey: "sk-bench-0123456789", models } } },
    });
    return lane;
  }

  /** Runs pie through the replies. It counts only if it used them all, exited 0 and printed the last. */
  async run(args: string[], replies: Step[] = [], input = ""): Promise<Figures> {
    this.#replies = replies.map((step, turn) => Buffer.from(encodeReply(this.#api, step, turn).join("")));
    const { stdout, ...figures } = await this.node([PIE, ...args], input);
    const answer = replies.at(-1)?.text ?? "";
    const printed = stdout.includes(answer) || stdout.includes(JSON.stringify(answer));
    if (this.#replies.length > 0 || !printed) throw new Error(`pie ${args.join(" ")} did not do the work`);
    return figures;
  }

  async node(args: string[], input = ""): Promise<{ ms: number; MB: number; stdout: string }> {
    const { cwd, env, path } = this.place;
    const started = performance.now();
    const child = spawn(process.execPath, ["--require", path("~/memory.cjs"), ...args], {
      cwd,
      env,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    child.stdin.end(input);
    const outputs = [child.stdout, child.stderr, child.stdio[3] as NodeJS.ReadableStream].map((stream) =>
      buffer(stream),
    );
    const [code] = await once(child, "close");
    const ms = performance.now() - started;
    const [stdout = "", stderr, kilobytes] = (await Promise.all(outputs)).map(String);
    if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}: ${stderr}`);
    return { ms, MB: Number(kilobytes) / 1024, stdout };
  }

  close(): void {
    this.#server.close();
    this.place[Symbol.dispose]();
  }
}
