import type {} from "@pie/attachments";
import { type Context, PieError, type ToolResult } from "@pie/kernel";
import type { ImageMeta } from "image-meta";
import { readAt } from "./disk.ts";
import { decode, type Encoding, UNREADABLE } from "./encoding.ts";
import { cannot } from "./failures.ts";
import { sizeOf } from "./wording.ts";

const SAMPLE_BYTES = 8000;
/** The strictest limits among the major providers; the bytes come to 5 MB as base64. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE = 8000;
/** One provider takes no more once a request has over 20 images, and none makes much use of more. */
const SCALED_SIDE = 2000;
/** What is handed to the `media` service. A small file can claim more pixels than memory holds. */
const MAX_MEDIA_BYTES = 50e6;
const MAX_PIXELS = 100e6;
const JPEG_SCAN = Buffer.of(0xff, 0xda);
const JPEG_END = Buffer.of(0xff, 0xd9);

/** The formats that every provider takes. A file that was cut short still has a good header, hence `isWhole`. */
const FORMATS: Record<string, { mimeType: string; isWhole(bytes: Buffer): boolean }> = {
  png: { mimeType: "image/png", isWhole: (bytes) => bytes.includes("IEND\xae\x42\x60\x82", 0, "latin1") },
  jpg: { mimeType: "image/jpeg", isWhole: (bytes) => bytes.lastIndexOf(JPEG_END) > bytes.lastIndexOf(JPEG_SCAN) },
  gif: { mimeType: "image/gif", isWhole: (bytes) => bytes.at(-1) === 0x3b },
  webp: { mimeType: "image/webp", isWhole: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length },
};
const OTHER_FORMATS = new Set(["avif", "bmp", "heic", "jxl", "psd", "tiff"]);
const CONVERTIBLE = new Set([...Object.keys(FORMATS), "bmp", "tiff"]);

type Binary = { fd: number; size: number; path: string };

export const isPdf = (head: Buffer): boolean => head.toString("latin1", 0, 5) === "%PDF-";

/** Judged by a file's first bytes, never by its name. */
export function isBinary(head: Buffer, encoding: Encoding): boolean {
  const sample = decode(head.subarray(0, SAMPLE_BYTES), encoding);
  if (sample.includes("\0") || sample.startsWith("%PDF-")) return true;
  // Text in an old encoding is unreadable too, but has few kinds of control character.
  return sample.includes(UNREADABLE) && sample.split("").some(isOddControl);
}

const isOddControl = (char: string): boolean => char < " " && !"\t\n\v\f\r\x1a\x1b".includes(char);

/** A PDF's text as UTF-8, if some plugin can extract it. */
export async function readPdf({ fd, size, path }: Binary, { optional, signal }: Context): Promise<Buffer> {
  const media = await optional("media");
  if (!media) throw cannot("read", path, "binary_file", `it is a PDF file of ${sizeOf(size)}, not text`);
  const unfit = (reason: string): Error => cannot("read", `${path} (PDF, ${sizeOf(size)})`, "unfit_pdf", reason);
  if (size > MAX_MEDIA_BYTES) throw unfit(`it is over the limit of ${sizeOf(MAX_MEDIA_BYTES)}`);
  return Buffer.from(await media.pdfText(readAt(fd, 0, size), signal).catch(reworded(unfit)));
}

/** Gives an image that a provider will take, and says in one line what any other binary file is. */
export async function readBinary({ fd, size, path }: Binary, { optional, signal }: Context): Promise<ToolResult> {
  const bytes = readAt(fd, 0, Math.min(size, MAX_MEDIA_BYTES));
  const { type = "", width = 0, height = 0, animated = false, orientation = 1 } = (await imageIn(bytes)) ?? {};
  const format = FORMATS[type];
  if (!format && !OTHER_FORMATS.has(type))
    throw cannot("read", path, "binary_file", `it is a binary file of ${sizeOf(size)}, not text`);

  const summary = `${type.toUpperCase()} image, ${width}x${height}, ${sizeOf(size)}`;
  const unfit = (reason: string): Error => cannot("read", `${path} (${summary})`, "unfit_image", reason);
  const side = Math.max(width, height);
  const fine = format && size <= MAX_IMAGE_BYTES && side <= SCALED_SIDE && !animated && orientation === 1;
  const media = fine || !CONVERTIBLE.has(type) ? undefined : await optional("media");
  if (!format && !media) throw unfit("convert it to PNG or JPEG first");
  if (media && (size > MAX_MEDIA_BYTES || width * height > MAX_PIXELS))
    throw unfit(`it is over the limit of ${MAX_PIXELS / 1e6} megapixels or ${sizeOf(MAX_MEDIA_BYTES)}`);
  if (!media && (size > MAX_IMAGE_BYTES || side > MAX_IMAGE_SIDE))
    throw unfit(`scale a copy down to ${MAX_IMAGE_SIDE} pixels a side and ${sizeOf(MAX_IMAGE_BYTES)} first`);
  if (width * height === 0 || format?.isWhole(bytes) === false) throw unfit("it is damaged or cut short");

  if (media) {
    const wanted = { orientation, maxSide: SCALED_SIDE, maxBytes: MAX_IMAGE_BYTES, lossy: type === "jpg" };
    const fitted = await media.fitImage(bytes, wanted, signal).catch(reworded(unfit));
    const shown = `${animated ? "its first frame, " : ""}shown at ${fitted.width}x${fitted.height}`;
    return pictured(`${summary}; ${shown}`, fitted.mimeType, Buffer.from(fitted.bytes));
  }
  if (type === "gif" && animated) throw unfit("it is animated; save one frame as PNG first");
  return pictured(summary, format?.mimeType ?? "", bytes);
}

const pictured = (text: string, mimeType: string, bytes: Buffer): ToolResult => ({
  content: [
    { type: "text", text },
    { type: "image", mimeType, data: bytes.toString("base64") },
  ],
});

const reworded =
  (unfit: (reason: string) => Error) =>
  (error: unknown): never => {
    throw error instanceof PieError && error.code === "unfit_media" ? unfit(error.message) : error;
  };

async function imageIn(bytes: Buffer): Promise<ImageMeta | undefined> {
  const { imageMeta } = await import("image-meta");
  try {
    return imageMeta(bytes);
  } catch {
    return undefined;
  }
}
