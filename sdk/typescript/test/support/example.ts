/** Where the SDK and examples/review-monitor are, and what the example prints. */

import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const sdk = fileURLToPath(new URL("../..", import.meta.url));
export const example = join(sdk, "../../examples/review-monitor");
export const report = (stdout: string) => stdout.match(/^r\d (posted|not posted|is left)/gm);
