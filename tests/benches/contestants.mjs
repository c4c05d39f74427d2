// Each library as a few functions over the same job: a server shows `count` moving points to one client.
// `toClient` and `toServer` put bytes on the link. With no `delay`, a library keeps its default.
import { Decoder, Encoder, schema, t } from "@colyseus/schema";
import { Predict } from "@colyseus/sdk/predict";
import geckosModule from "@geckos.io/snapshot-interpolation";

import * as ft from "../../bindings-node/dist/node.js";

const { RoomClockImpl } = await import(
  new URL("RoomClock.mjs", import.meta.resolve("@colyseus/sdk"))
);
const { SnapshotInterpolation } = geckosModule;
const AXES = ["x", "y", "z"];

export const RATE = 30;
/** The simulated time. Both rivals read a clock of their own, so those are pointed here. */
export const clock = { now: 0 };
export const stopwatch = performance.now.bind(performance);
performance.now = () => clock.now;
SnapshotInterpolation.Now = () => 1e6 + clock.now;

export function foretick({ count, toClient, toServer }) {
  const shape = new ft.Schema({
    tickRate: RATE,
    entities: {
      point: ft.kind({ at: ft.vec3({ precision: 0.01 }) }, { capacity: count }),
    },
  });
  const [server, client] = [
    new ft.Server(shape, () => {}),
    new ft.Client(shape, () => {}),
  ];
  const connection = server.accept(toClient);
  client.transport = { send: toServer };
  for (let n = 0; n < count; n++) server.world.spawn("point");
  return {
    serve(places) {
      server.world.write("point", "at", places);
      server.update(clock.now);
    },
    atServer: (bytes, arrival) => connection.receive(bytes, arrival),
    atClient: (bytes, arrival) => client.receive(bytes, arrival),
    draw(out) {
      client.update(undefined, clock.now);
      client.read("point", "at", out);
    },
  };
}

/** Its encoder, decoder, clock and lerp, in centimetres as int16. A time stamp stands in for the room. */
export function colyseus({ count, toClient, delay = 100, rtt }) {
  Encoder.BUFFER_SIZE = 1 << 18;
  const Point = schema({ x: t.int16(), y: t.int16(), z: t.int16() }, "Point");
  const Room = schema({ points: t.map(Point) }, "Room");
  const [truth, copy, roomClock] = [
    new Room(),
    new Room(),
    new RoomClockImpl(),
  ];
  const [encoder, decoder] = [new Encoder(truth), new Decoder(copy)];
  for (let n = 0; n < count; n++) truth.points.set(`${n}`, new Point());
  roomClock.setPatchInterval(1000 / RATE);
  const lerp = Predict.get(decoder, { mode: "lerp", delay, clock: roomClock });
  lerp.attachAll("points", { fields: AXES });
  let [sources, shown] = [[...truth.points.values()], []];
  return {
    isStream: true,
    serve(places) {
      for (let n = 0; n < count; n++) {
        const point = sources[n];
        point.x = Math.round(places[3 * n] * 100) || 0;
        point.y = Math.round(places[3 * n + 1] * 100) || 0;
        point.z = Math.round(places[3 * n + 2] * 100) || 0;
      }
      const stamp = Buffer.allocUnsafe(4);
      stamp.writeUInt32LE(1000 + Math.round(clock.now));
      toClient(Buffer.concat([stamp, encoder.encode()]));
      encoder.discardChanges();
    },
    atClient(bytes) {
      // It is told the link's true round trip, which a real client would have to measure.
      roomClock.sample(
        new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true),
        rtt,
      );
      decoder.decode(bytes.subarray(4));
      if (shown.length === 0) shown = [...copy.points.values()];
    },
    draw(out) {
      lerp.tick(clock.now);
      for (let n = 0; n < shown.length; n++)
        for (let axis = 0; axis < 3; axis++)
          out[3 * n + axis] = lerp.value(shown[n], AXES[axis]) / 100;
    },
  };
}

/** Its snapshot interpolation, over JSON datagrams of any size. */
export function geckos({ count, toClient, delay }) {
  const interpolation = new SnapshotInterpolation(RATE);
  if (delay !== undefined) interpolation.interpolationBuffer.set(delay);
  return {
    serve(places) {
      const cm = (at) => Math.round(100 * places[at]) / 100;
      const points = Array.from({ length: count }, (_, id) => ({
        id,
        x: cm(3 * id),
        y: cm(3 * id + 1),
        z: cm(3 * id + 2),
      }));
      toClient(
        Buffer.from(
          JSON.stringify(SnapshotInterpolation.CreateSnapshot(points)),
        ),
      );
    },
    atClient: (bytes) =>
      interpolation.snapshot.add(JSON.parse(new TextDecoder().decode(bytes))),
    draw(out) {
      for (const { id, x, y, z } of interpolation.calcInterpolation(
        AXES.join(" "),
      )?.state ?? [])
        out.set([x, y, z], 3 * id);
    },
  };
}
