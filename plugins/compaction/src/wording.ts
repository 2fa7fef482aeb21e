/** Formatting by locale would load ICU's data. */
export const grouped = (number: number): string => String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ",");

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

export const percent = (part: number, whole: number): string => `${Math.round((100 * part) / whole)}%`;
