export interface ImageLimits {
  /** From the file's EXIF data: 1 to 8. */
  orientation: number;
  maxSide: number;
  maxBytes: number;
  /** The source is a photo, for which PNG is not worth trying. */
  lossy: boolean;
}

export type FittedImage = { bytes: Uint8Array; mimeType: string; width: number; height: number };

/** Each throws the PieError `unfit_media`, whose message ends the sentence "Cannot read FILE: …". */
export interface Media {
  /** The first frame, upright, as a PNG or JPEG within the limits. */
  fitImage(bytes: Uint8Array, limits: ImageLimits, signal: AbortSignal): Promise<FittedImage>;
  /** The text of a PDF, each page under a line that numbers it. */
  pdfText(bytes: Uint8Array, signal: AbortSignal): Promise<string>;
}

declare module "@pie/kernel" {
  interface Services {
    media: Media;
  }

  interface UserMessage {
    /** The words that the person typed, where the content also holds others, such as piped input. */
    typed?: string;
    /** The `details.seen` of each read that is attached. Whoever cuts the content must drop this. */
    seen?: unknown[];
  }
}
