// A thread starts from this file's bundle. No loader hands it @pie/kernel, so nothing here may import that.
import { parentPort, workerData } from "node:worker_threads";
import type { FittedImage, ImageLimits } from "./services.ts";

/** With `limits` the bytes are an image, without them a PDF. */
export type Job = { bytes: Uint8Array; limits?: ImageLimits };
export type Answer<Value = FittedImage | string> = { value: Value } | { reason: string };

export const file = import.meta.filename;

const perform = async ({ bytes, limits }: Job): Promise<Answer> =>
  limits ? (await import("./image.ts")).fitImage(bytes, limits) : (await import("./pdf.ts")).pdfText(bytes);

if (workerData?.mediaJob) void perform(workerData.mediaJob).then((answer) => parentPort?.postMessage(answer));
