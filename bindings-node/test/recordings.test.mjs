import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { move, onJoin, plain, schema } from "./game.mjs";

const picture = (client) =>
  plain([client.view("ship"), client.events.map((event) => event.type)]);

function play(duration, options = {}) {
  const parts = { match: [], client: [] };
  const server = new ft.Server(schema, move, {
    onJoin,
    record: (bytes) => parts.match.push(bytes),
  });
  const client = new ft.Client(schema, move, {
    record: (bytes) => parts.client.push(bytes),
    ...options,
  });
  const [match, frames] = [new ft.Match(server), []];
  match.join(client, "bursty");
  match.join(new ft.Client(schema, move));
  match.run(duration, (seat) => {
    seat.input = {
      speed: seat.client === client ? 1 + Math.sin(match.now / 300) : -2,
    };
    if (seat.client === client) frames.push(picture(client));
  });
  const close = () => {
    server.close();
    client.close();
    return [parts.match, parts.client].map((it) => Buffer.concat(it));
  };
  return { match, client, frames, close };
}

function replayed(file, step = move) {
  const [replay, frames] = [
    new ft.Replay(schema, step, new ft.Recording(file)),
    [],
  ];
  while (replay.nextFrame()) frames.push(picture(replay.client));
  assert.equal(replay.frames, frames.length);
  return [frames, replay.firstDifference];
}

test("a match plays back from any side without its rules", () => {
  const recording = new ft.Recording(play(8000).close()[0]);
  assert.deepEqual(
    [recording.isOfClient, recording.isCut, recording.schema.hash],
    [false, false, schema.hash],
  );
  const playback = new ft.Playback(recording.schema, recording);
  while (playback.time < playback.duration) playback.advance(250);
  assert.ok(Math.abs(playback.duration - 8000) < 100);
  playback.seek(3000);
  const sides = [0, 1].map(
    (player) => (
      playback.setPlayer(player),
      [playback.input(player).speed, playback.client.mine("ship")[0].pos.x]
    ),
  );
  const [, x] = sides.find(([speed]) => speed === -2);
  assert.ok(Math.abs(x + 5.8) < 0.3, `${x}`);
  assert.equal(playback.input(7), undefined);
});

test("a match steps again, and a changed rule is named", () => {
  const recording = new ft.Recording(play(5000).close()[0]);
  assert.equal(ft.rerun(schema, move, recording), undefined);
  const changed = (world) => {
    move(world);
    if (world.tick === 100) for (const ship of world.each("ship")) ship.shots++;
  };
  const { tick, path, first, second } = ft.rerun(schema, changed, recording);
  assert.deepEqual([tick, path, first, second], [100, "shots", 0, 1]);
});

test("a client replays to the same frames, whole or from its last seconds", () => {
  const { client, frames, close } = play(12_000, {
    keepLast: 4000,
    instant: true,
  });
  const [last, difference] = replayed(client.recording());
  assert.ok(last.length >= 240 && last.length <= 305);
  assert.deepEqual([last, difference], [frames.slice(-last.length), undefined]);
  const [, whole] = close();
  assert.deepEqual(replayed(whole), [frames, undefined]);
  assert.ok(replayed(whole, () => {})[1] < 60);
  assert.throws(
    () => replayed(whole, () => assert.fail("under a debugger")),
    /under a debugger/,
  );
});

test("a kill-cam shows the last seconds while the match goes on", () => {
  const { match, client } = play(8000, { keepLast: 4000 });
  const cam = ft.Playback.killCam(client, 2000);
  match.run(1000);
  cam.advance(0);
  const [then, now] = [cam.client, client].map((it) =>
    Math.min(...it.view("ship").map((ship) => ship.pos.x)),
  );
  assert.ok(
    Math.abs(cam.duration - cam.time - 2000) < 50 &&
      Math.abs(then - now - 6) < 0.6,
    `${then} ${now}`,
  );
});

test("a sink that throws ends the recording, and not the match", () => {
  const match = new ft.Match(
    new ft.Server(schema, move, {
      onJoin,
      record: () => assert.fail("no space left"),
    }),
  );
  const { client } = match.join(new ft.Client(schema, move));
  assert.throws(() => match.run(3000), /no space left/);
  match.run(5000);
  assert.equal(client.status, "connected");
});

test("a file that is damaged, foreign or newer is refused with the cause", () => {
  const [whole] = play(4000).close();
  assert.ok(new ft.Recording(whole.subarray(0, -5)).isCut);
  const faults = [
    [Buffer.alloc(0), /empty/],
    [Buffer.from("time_ms,rtt_ms\n"), /not a/],
    [whole.with(8, 3), /version 3/],
    [whole.with(99, 63), /damaged/],
  ];
  for (const [file, message] of faults)
    assert.throws(() => new ft.Recording(file), {
      name: "RecordingError",
      message,
    });
  assert.throws(
    () => new ft.Replay(schema, move, new ft.Recording(whole)),
    ft.RecordingError,
  );
  assert.throws(() => new ft.Client(schema, move).recording(), /keepLast/);
});
