import "./polyfills.ts";
import { getDocument } from "unpdf/pdfjs";
import type { Answer } from "./worker.ts";

const MAX_PAGES = 1000;
const MAX_CHARS = 5e6;
/** Well within the time that the thread is given, so that a slow file yields its first pages rather than nothing. */
const MAX_MS = 20_000;

export async function pdfText(bytes: Uint8Array): Promise<Answer<string>> {
  try {
    const began = performance.now();
    const document = await getDocument({ data: bytes, verbosity: 0, useSystemFonts: true }).promise;
    const pages: string[] = [];
    let chars = 0;
    while (pages.length < Math.min(document.numPages, MAX_PAGES)) {
      const { items } = await (await document.getPage(pages.length + 1)).getTextContent();
      const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
      pages.push(text.slice(0, MAX_CHARS).trim());
      if ((chars += text.length) > MAX_CHARS || performance.now() - began > MAX_MS) break;
    }
    if (pages.every((text) => !text)) return { reason: "it holds no text, so it is probably a scan and needs OCR" };
    const lines = pages.map((text, index) => `[Page ${index + 1} of ${document.numPages}]\n${text || "(no text)"}`);
    if (pages.length < document.numPages) lines.unshift(`[Only the first ${pages.length} pages were extracted.]`);
    return { value: lines.join("\n") };
  } catch (error) {
    const { name, message } = error as Error;
    if (name === "PasswordException") return { reason: "it is encrypted; save a copy without the password" };
    return { reason: `it is damaged (${message.replace(/\.$/, "")})` };
  }
}
