// What PDF.js uses and Node 20 lacks. It changes only the globals of the decoding thread.
import "core-js/actual/array-buffer/transfer-to-fixed-length.js";
import "core-js/actual/iterator/index.js";
import "core-js/actual/set/index.js";
import "core-js/actual/typed-array/from-base64.js";
import "core-js/actual/url/parse.js";
