// An adapter for outside benchmarks: two small games on the public API, with default settings.
import * as ft from 'foretick';

export const transport = 'datagram';

/** Wires a server and a client to functions that take packets in and return them. */
function ends(server, client) {
  let [down, up] = [[], []];
  const connection = server.accept((packet) => down.push(packet));
  client.transport = { send: (packet) => up.push(packet) };
  return {
    server: {
      receive: (now, packet) => connection.receive(packet, now),
      update(now) {
        down = [];
        server.update(now);
        return down;
      },
    },
    client: {
      receive: (now, packet) => client.receive(packet, now),
      update(now, input) {
        up = [];
        client.update(input, now);
        return up;
      },
    },
  };
}

/** The server moves `count` entities, and one client watches them. */
export function watch({ tickRate, count, advance }) {
  const mover = ft.kind({ pos: ft.vec3({ precision: 0.01 }) }, { capacity: count });
  const schema = new ft.Schema({ tickRate, entities: { mover } });
  const step = (world) => {
    if (world.isServer) world.write('mover', 'pos', advance());
  };
  const [server, client] = [new ft.Server(schema, step), new ft.Client(schema, step)];
  for (let n = 0; n < count; n++) server.world.spawn('mover');
  const pair = ends(server, client);
  // Nothing despawns here, so the view stays in the order of spawning.
  pair.client.positions = (out) => client.read('mover', 'pos', out);
  return pair;
}

/** One player runs and fires. */
export function play({ tickRate, move, instant }) {
  const schema = new ft.Schema({
    tickRate,
    input: { dx: ft.integer(-1, 1), turn: ft.integer(0, 255), fire: ft.button() },
    entities: { runner: { x: ft.real({ precision: 0.01 }), y: ft.real({ precision: 0.01 }) } },
  });
  const step = (world) => {
    for (const [runner, input] of world.controlled('runner')) move(runner, input, world.dt, world.isServer ? 'server' : 'client');
  };
  const server = new ft.Server(schema, step, { onJoin: (world, player) => world.spawnFor(player, 'runner') });
  const client = new ft.Client(schema, step, { instant });
  const pair = ends(server, client);
  pair.client.position = () => client.view('runner')[0];
  return pair;
}
