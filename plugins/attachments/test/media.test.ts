import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { PhotonImage } from "@cf-wasm/photon/node";
import files from "@pie/files";
import { PieError } from "@pie/kernel";
import store from "@pie/store";
import { harness } from "@pie/testkit";
import { describe, expect, test } from "vitest";

// A thread can only start from the bundle, whose PieError is the built kernel's.
const built = createRequire(import.meta.url)("../dist/index.cjs").default;
const asOurs = (error) => Promise.reject(error.code ? new PieError(error.code, error.message) : error);
const attachments = {
  services: {
    async media() {
      const media = await built.services.media();
      return {
        fitImage: (...args) => media.fitImage(...args).catch(asOurs),
        pdfText: (...args) => media.pdfText(...args).catch(asOurs),
      };
    },
  },
};

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url));
const open = (bytes) => harness({ plugins: { files, store, attachments }, files: { f: bytes } });

async function read(bytes, args = {}) {
  await using pie = await open(bytes);
  return await pie.call("read", { path: "f", ...args });
}

/** The size, and the colour in the middle of each quarter. */
function looks({ content }) {
  const image = PhotonImage.new_from_byteslice(Buffer.from(content[1].data, "base64"));
  const [width, height, pixels] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const colour = (x, y) => {
    const at = 4 * (Math.floor(y * height) * width + Math.floor(x * width));
    return ["r", "g", "b"].filter((_, channel) => pixels[at + channel] > 128).join("");
  };
  return `${width}x${height} ${[colour(0.25, 0.25), colour(0.75, 0.25), colour(0.25, 0.75), colour(0.75, 0.75)].join()}`;
}

describe("images", () => {
  test.each(["png", "jpg", "webp", "gif"])("a small %s goes as it is", async (kind) => {
    const { content } = await read(sample(`small.${kind}`));
    expect(content[1].data).toBe(sample(`small.${kind}`).toString("base64"));
  });

  test.each([
    ["wide.png", "2000x20"],
    ["wide.webp", "2000x40"],
    ["animated.gif", "48x32"],
    ["small.bmp", "48x32"],
    ...[2, 3, 4, 5, 6, 7, 8].map((orientation) => [`turned-${orientation}.jpg`, "48x32"]),
  ])("%s comes upright at %s", async (name, size) => {
    const result = await read(sample(name));
    expect(result.text).toContain(`shown at ${size}`);
    expect(looks(result)).toBe(`${size} r,g,b,rgb`);
  });

  test("one of over 5 MB becomes a JPEG, white where it was clear", async () => {
    const pixels = createHash("shake256", { outputLength: 1500 * 1500 * 4 }).digest();
    const png = new PhotonImage(pixels.fill(0, 1500 * 1000 * 4), 1500, 1500).get_bytes();
    expect(png.length).toBeGreaterThan(5e6);
    const result = await read(png);
    expect(result.content[1].mimeType).toBe("image/jpeg");
    expect(result.content[1].data.length).toBeLessThan(5e6);
    expect(looks(result)).toMatch(/^1500x1500 .*,rgb,rgb$/);
  });

  test.each([
    ["a bomb", sample("bomb.png"), /12000x12000.*over the limit of 100 megapixels/],
    ["cut short", sample("wide.png").subarray(0, 900), /damaged or cut short/],
    ["damaged inside", sample("wide.png").fill(7, 60, 900), /9000x90.*it is damaged/],
  ])("one that is %s is refused", async (_, bytes, words) => {
    expect(await read(bytes)).toMatchObject({ isError: true, text: expect.stringMatching(words) });
  });

  test("an abort ends the decoding", async () => {
    const media = await built.services.media();
    const limits = { orientation: 1, maxSide: 100, maxBytes: 1e6, lossy: false };
    const controller = new AbortController();
    const fitting = media.fitImage(sample("bomb.png"), limits, controller.signal);
    setTimeout(() => controller.abort(new Error("left")), 20);
    await expect(fitting).rejects.toThrow("left");
  });
});

describe("PDFs", () => {
  test("the text comes by page, and gives no right to overwrite the file", async () => {
    const { text, details } = await read(sample("report.pdf"));
    expect(text).toBe("[Page 1 of 2]\nQuarterly report\nCafé sales rose.\n[Page 2 of 2]\nThe second page.");
    expect(details).toBeUndefined();
  });

  test("a long one is read in pages", async () => {
    await using pie = await open(sample("long.pdf"));
    const first = await pie.call("read", { path: "f" });
    const offset = Number(/Continue with offset=(\d+)/.exec(first.text)[1]);
    const rest = await pie.call("read", { path: "f", offset });
    expect(`${first.text}\n${rest.text}`.match(/^Page \d+, line/gm)).toHaveLength(750);
  });

  test.each([
    ["encrypted", sample("locked.pdf")],
    ["a scan", sample("scan.pdf")],
    ["damaged", sample("report.pdf").subarray(0, 300)],
    ["over the limit", Buffer.concat([sample("report.pdf"), Buffer.alloc(50e6)])],
  ])("one that is %s gets one line", async (words, bytes) => {
    const { text } = await read(bytes);
    expect(text).toMatch(new RegExp(`^Cannot read f \\(PDF, .*${words}.*\\.$`));
  });
});
