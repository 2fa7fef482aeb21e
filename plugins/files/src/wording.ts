export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function sizeOf(bytes: number): string {
  if (bytes < 1e3) return counted(bytes, "byte");
  const [scale, unit] = bytes < 1e6 ? [1e3, "kB"] : bytes < 1e9 ? [1e6, "MB"] : [1e9, "GB"];
  return `${Number((bytes / scale).toPrecision(3))} ${unit}`;
}
