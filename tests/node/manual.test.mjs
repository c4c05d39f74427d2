// Each of the manual's examples that says what it prints does print that.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { examples, root, run } from "./helpers.mjs";

const pages = ["how-to", "reference"].flatMap((folder) =>
  readdirSync(join(root, "docs", folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${folder}/${name}`),
);

for (const page of pages) {
  for (const [file, code] of Object.entries(examples(page))) {
    const promised = /^\/\/ Prints: (.*)$/m.exec(code)?.[1];
    if (promised === undefined) continue;
    test(`${page}: ${file}`, () => {
      const printed = run(process.execPath, [
        "--input-type=module",
        "-e",
        code,
      ]);
      assert.equal(printed.trim().replaceAll("\n", ", "), promised);
    });
  }
}
