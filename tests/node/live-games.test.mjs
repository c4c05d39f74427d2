// Runs the examples of docs/live-games.md and docs/saves.md.
import assert from "node:assert/strict";
import { test } from "node:test";

import { examples, run } from "./helpers.mjs";

const PRINTED = {
  "teams.mjs": "2 of 3 plans are known",
  "pause.mjs": "connected and paused",
  "levels.mjs": "1 hero is in the level",
  "voice.mjs": "heard a voice",
  "silence.mjs": "reconnecting\nback",
  "save.mjs": "12 5 [ 'added ship.shield' ]",
};

for (const [name, code] of Object.entries({
  ...examples("docs/live-games.md"),
  ...examples("docs/saves.md"),
}))
  test(name, () =>
    assert.equal(
      run(process.execPath, ["--input-type=module", "-e", code]).trim(),
      PRINTED[name],
    ),
  );
