// All that a plain run never needs, behind one import() so that it is bundled as one file.
export { checkFolder } from "./checks.ts";
export { choose, find } from "./find.ts";
export { forkFile } from "./fork.ts";
export { runCommand, runSlash } from "./operations/dispatch.ts";
export { resume, startNew } from "./operations/switch.ts";
export { readStored } from "./reading.ts";
