export { htmlOf } from "./html.ts";
export { markdownOf } from "./markdown.ts";
