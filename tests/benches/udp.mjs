// The server of udp.rs, in Node.
import * as ft from "../../bindings-node/dist/node.js";

const [CLIENTS, MOVERS, SEEN, RADIUS] = [1000, 10_000, 100, 50];
const HALF_SIDE = ((1.05 * RADIUS) / 2) * Math.sqrt((Math.PI * MOVERS) / SEEN);
const mover = ft.kind(
  { pos: ft.vec3({ precision: 0.01, position: true }) },
  { capacity: MOVERS },
);
const schema = new ft.Schema({
  tickRate: 30,
  input: { thrust: ft.vec2() },
  entities: { mover },
});

const within = (half) => (2 * Math.random() - 1) * half;
const places = Float32Array.from({ length: 3 * MOVERS }, (_, at) =>
  at % 3 < 2 ? within(HALF_SIDE) : 0,
);
const headings = Float32Array.from({ length: MOVERS }, () => within(Math.PI));

// Each runs at 5 m/s round a circle of 10 m.
function step(world) {
  for (let at = 0; at < MOVERS; at++) {
    const heading = (headings[at] += world.dt / 2);
    places[3 * at] += 5 * world.dt * Math.cos(heading);
    places[3 * at + 1] += 5 * world.dt * Math.sin(heading);
  }
  world.write("mover", "pos", places);
}

const onJoin = (world, player) =>
  world.setFocus(player, [
    within(HALF_SIDE - RADIUS),
    within(HALF_SIDE - RADIUS),
    0,
  ]);
const server = new ft.Server(schema, step, {
  players: CLIENTS,
  view: 2 * SEEN,
  radius: RADIUS,
  onJoin,
});
for (let n = 0; n < MOVERS; n++) server.world.spawn("mover");
console.log(String((await ft.listenUdp(server.start())).port));
