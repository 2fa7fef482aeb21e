import { PhotonImage, resize, SamplingFilter } from "@cf-wasm/photon/node";
import type { FittedImage, ImageLimits } from "./services.ts";
import type { Answer } from "./worker.ts";

const JPEG_QUALITY = 85;

/** Nothing is freed, since the thread ends with the job. */
export function fitImage(source: Uint8Array, limits: ImageLimits): Answer<FittedImage> {
  let image: PhotonImage;
  try {
    image = PhotonImage.new_from_byteslice(source);
  } catch {
    return { reason: "it is damaged, or of a kind that cannot be decoded" };
  }
  for (let side = limits.maxSide; ; side *= 0.75) {
    const fitted = upright((image = within(image, side)), limits.orientation);
    const size = { width: fitted.get_width(), height: fitted.get_height() };
    // PNG keeps the text of a screenshot sharp.
    const png = limits.lossy ? undefined : fitted.get_bytes();
    if (png && png.length <= limits.maxBytes) return { value: { bytes: png, mimeType: "image/png", ...size } };
    const jpeg = (limits.lossy ? fitted : onWhite(fitted)).get_bytes_jpeg(JPEG_QUALITY);
    if (jpeg.length <= limits.maxBytes) return { value: { bytes: jpeg, mimeType: "image/jpeg", ...size } };
  }
}

function within(image: PhotonImage, side: number): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()];
  const scaled = (length: number): number => Math.max(1, Math.round((length * side) / Math.max(width, height)));
  return Math.max(width, height) <= side
    ? image
    : resize(image, scaled(width), scaled(height), SamplingFilter.Triangle);
}

/** Applies an EXIF orientation, which the decoder ignores. The library's own rotation resamples. */
function upright(image: PhotonImage, orientation: number): PhotonImage {
  if (orientation < 2 || orientation > 8) return image;
  const [width, height] = [image.get_width(), image.get_height()];
  const [flipX, flipY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const swapped = orientation >= 5;
  const from = new Uint32Array(image.get_raw_pixels().buffer);
  const to = new Uint32Array(from.length);
  for (let y = 0; y < height; y++) {
    const row = (flipY ? height - 1 - y : y) * width;
    for (let x = 0; x < width; x++)
      to[swapped ? x * height + y : y * width + x] = from[row + (flipX ? width - 1 - x : x)] ?? 0;
  }
  return new PhotonImage(new Uint8Array(to.buffer), swapped ? height : width, swapped ? width : height);
}

/** JPEG has no transparency, and what lies under it is mostly black. */
function onWhite(image: PhotonImage): PhotonImage {
  const pixels = image.get_raw_pixels();
  for (let at = 0; at < pixels.length; at++) {
    const alpha = (pixels[at | 3] ?? 255) / 255;
    if (alpha < 1) pixels[at] = (pixels[at] ?? 0) * alpha + 255 * (1 - alpha);
  }
  return new PhotonImage(pixels, image.get_width(), image.get_height());
}
