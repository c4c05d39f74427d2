// What a firmware has linked of the core's features.
import { readdirSync } from "node:fs";
import { join } from "node:path";

import { symbolsOf } from "../../firmware-demo/rig/image.mjs";
import { root } from "../node/helpers.mjs";

export const FEATURES = readdirSync(join(root, "core/src/features"))
  .map((file) => file.replace(".rs", ""))
  .filter((name) => !["mod", "list", "state"].includes(name));

/** The features that any symbol names. A path is mangled as `8features5lists` or `features..lists..`. */
export function featuresIn(elf) {
  const symbols = [...symbolsOf(elf).keys()].join("\n");
  return FEATURES.filter(
    (name) =>
      symbols.includes(`features${name.length}${name}`) ||
      symbols.includes(`features..${name}..`),
  );
}
