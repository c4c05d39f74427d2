// What each feature links, and the flash that the manual says it adds.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, sizeOf } from "../../firmware-demo/rig/image.mjs";
import { root, run } from "../node/helpers.mjs";
import { FEATURES, featuresIn } from "./linked.mjs";

const PICO = "thumbv6m-none-eabi";
const manual = readFileSync(join(root, "docs/reference/firmware.md"), "utf8");
/** What else the same words of a schema turn on, or the feature uses a part of. */
const BRINGS = {
  attachment: ["interest"],
  big_messages: ["messages"],
  effects: ["predicted_spawns"],
  levels: ["messages"],
  lists: ["blending"],
  nearby_prediction: ["interest"],
  quaternions: ["blending"],
  relayed_inputs: ["nearby_prediction"],
  rewind: ["blending"],
  unreliable: ["messages"],
};

function build(feature) {
  run(
    "cargo",
    [
      "build",
      "--quiet",
      "--locked",
      "--release",
      "--target",
      PICO,
      "--target-dir",
      built("template"),
    ],
    {
      cwd: join(root, "tests/handheld/sizes"),
      env: { ...process.env, FEATURE: feature },
    },
  );
  return ["client", "server"].map((side) => {
    const elf = built(`template/${PICO}/release/${side}`);
    return { flash: sizeOf(elf).flash, features: featuresIn(elf) };
  });
}

/** Holds figures in bytes to the two that end a row of the manual, in KB. */
function assertAsListed(t, row, figures) {
  const measured = figures
    .map((bytes) => (bytes / 1000).toFixed(1))
    .join(" | ");
  t.diagnostic(`${row} ${measured}`);
  const line = manual.split("\n").find((text) => text.startsWith(`| ${row} |`));
  assert.ok(line, `the manual has no row for ${row}`);
  const listed = line.split("|").slice(-3, -1).map(Number);
  figures.forEach((bytes, side) => {
    // What is inlined shifts a little with the compiler.
    const margin = Math.max(30 * listed[side], 600);
    assert.ok(
      Math.abs(bytes - 1000 * listed[side]) <= margin,
      `${row} measures ${measured}`,
    );
  });
}

const plain = build("");

test("a game with no feature links none", (t) => {
  // Any client may predict its spawns, so every server can answer it.
  assert.deepEqual(
    plain.map((side) => side.features),
    [[], ["predicted_spawns"]],
  );
  assertAsListed(
    t,
    "None",
    plain.map((side) => side.flash),
  );
});

for (const feature of FEATURES) {
  test(`${feature} links only itself and what it brings`, (t) => {
    const sides = build(feature);
    const added = sides.flatMap((side, at) =>
      side.features.filter((name) => !plain[at].features.includes(name)),
    );
    assertAsListed(
      t,
      `\`${feature}\``,
      sides.map((side, at) => side.flash - plain[at].flash),
    );
    assert.deepEqual(
      new Set(added),
      new Set([feature, ...(BRINGS[feature] ?? [])]),
    );
  });
}
