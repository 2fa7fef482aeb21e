import { hash } from "node:crypto";
import { Worker } from "node:worker_threads";
import { PieError } from "@pie/kernel";
import type { FittedImage, Media } from "./services.ts";
import type { Answer, Job } from "./worker.ts";

const MAX_SECONDS = 30;
const MAX_MEMORY_BYTES = { image: 2e9, pdf: 0.75e9 };

export function createMedia(): Media {
  let earlier: Promise<unknown> = Promise.resolve();
  let lastPdf: { key: string; text: string } | undefined;
  /** Reads of one reply run together, and each of these may take a gigabyte. */
  const inTurn = (job: Job, signal: AbortSignal): Promise<unknown> => {
    const result = earlier.then(() => inThread(job, signal));
    earlier = result.catch(() => undefined);
    return result;
  };
  return {
    fitImage: (bytes, limits, signal) => inTurn({ bytes, limits }, signal) as Promise<FittedImage>,
    async pdfText(bytes, signal) {
      // A long one is read in pages, one after another.
      const key = hash("sha256", bytes);
      if (lastPdf?.key !== key) lastPdf = { key, text: (await inTurn({ bytes }, signal)) as string };
      return lastPdf.text;
    },
  };
}

/** A decoder never yields and never gives memory back, so it gets a thread that can be ended. */
async function inThread(job: Job, signal: AbortSignal): Promise<unknown> {
  const { file } = await import("./worker.ts");
  signal.throwIfAborted();
  const [began, memory] = [performance.now(), process.memoryUsage.rss()];
  // The libraries print warnings, which must not reach pie's output.
  const worker = new Worker(file, { workerData: { mediaJob: job }, stdout: true, stderr: true, execArgv: [] });
  let watch: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const refuse = (reason: string): void => reject(new PieError("unfit_media", reason));
      worker.on("message", (answer: Answer) => ("reason" in answer ? refuse(answer.reason) : resolve(answer.value)));
      worker.on("error", (error: Error) => refuse(`it could not be decoded (${error.message})`));
      worker.on("exit", () => refuse("it could not be decoded"));
      watch = setInterval(() => {
        if (signal.aborted) reject(signal.reason);
        if (performance.now() - began > MAX_SECONDS * 1000) refuse(`decoding it takes over ${MAX_SECONDS} s`);
        if (process.memoryUsage.rss() - memory > MAX_MEMORY_BYTES[job.limits ? "image" : "pdf"])
          refuse("decoding it takes too much memory");
      }, 50);
    });
  } finally {
    clearInterval(watch);
    await worker.terminate();
  }
}
