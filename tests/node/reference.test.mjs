// The reference pages' examples print what their comments say.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { examples, root, run } from "./helpers.mjs";

// Inside the package, so that it is found by its own name.
const cwd = join(root, "target/reference");
const files = Object.entries({
  ...examples("docs/engine.md"),
  ...examples("docs/schema.md"),
});
mkdirSync(cwd, { recursive: true });
for (const [file, text] of files) writeFileSync(join(cwd, file), text);

for (const [file, text] of files.filter(([name]) => name !== "game.mjs")) {
  test(file, () => {
    const promised = text.trimEnd().split("// ").at(-1);
    assert.equal(
      run(process.execPath, [file], { cwd }).trim().replaceAll("\n", ", "),
      promised,
    );
  });
}
