// An adapter for outside benchmarks: three small games on the public API, with default settings.
import * as ft from "foretick";

export const transport = "datagram";

function clientEnd(client) {
  let up = [];
  client.transport = { send: (packet) => up.push(packet) };
  return {
    receive: (now, packet) => client.receive(packet, now),
    update(now, input) {
      up = [];
      client.update(input, now);
      return up;
    },
  };
}

/** Wires a server and a client to functions that take packets in and return them. */
function ends(server, client) {
  let down = [];
  const connection = server.accept((packet) => down.push(packet));
  return {
    server: {
      receive: (now, packet) => connection.receive(packet, now),
      update(now) {
        down = [];
        server.update(now);
        return down;
      },
    },
    client: clientEnd(client),
  };
}

/** The server moves `count` entities, and one client watches them. */
export function watch({ tickRate, count, advance, oneByOne }) {
  const mover = ft.kind(
    { pos: ft.vec3({ precision: 0.01 }) },
    { capacity: count },
  );
  const schema = new ft.Schema({ tickRate, entities: { mover } });
  const step = (world) => {
    if (!world.isServer) return;
    const places = advance();
    if (!oneByOne) return world.write("mover", "pos", places);
    let at = 0;
    for (const { pos } of world.each("mover")) {
      pos.x = places[at++];
      pos.y = places[at++];
      pos.z = places[at++];
    }
  };
  const [server, client] = [
    new ft.Server(schema, step),
    new ft.Client(schema, step),
  ];
  for (let n = 0; n < count; n++) server.world.spawn("mover");
  const pair = ends(server, client);
  // Nothing despawns here, so the view stays in the order of spawning.
  pair.client.positions = (out) => {
    if (!oneByOne) return client.read("mover", "pos", out);
    let at = 0;
    for (const { pos } of client.view("mover")) {
      out[at++] = pos.x;
      out[at++] = pos.y;
      out[at++] = pos.z;
    }
  };
  return pair;
}

/** One player runs and fires. */
export function play({ tickRate, move, instant }) {
  const schema = new ft.Schema({
    tickRate,
    input: {
      dx: ft.integer(-1, 1),
      turn: ft.integer(0, 255),
      fire: ft.button(),
    },
    entities: {
      runner: {
        x: ft.real({ precision: 0.01 }),
        y: ft.real({ precision: 0.01 }),
      },
    },
  });
  const step = (world) => {
    for (const [runner, input] of world.controlled("runner"))
      move(runner, input, world.dt, world.isServer ? "server" : "client");
  };
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) => world.spawnFor(player, "runner"),
  });
  const client = new ft.Client(schema, step, { instant });
  const pair = ends(server, client);
  pair.client.position = () => client.view("runner")[0];
  return pair;
}

/** Several players fight for one ball. */
export function contest({ tickRate, players, start, step: rules }) {
  const [place, speed] = [
    ft.real({ precision: 1 / 1024 }),
    ft.real({ precision: 1 / 256 }),
  ];
  const body = {
    seat: ft.integer(0, players),
    x: place,
    y: place,
    vx: speed,
    vy: speed,
    clock: ft.real({ precision: 1 }),
  };
  const schema = new ft.Schema({
    tickRate,
    input: { dx: ft.integer(-1, 1), dy: ft.integer(-1, 1) },
    entities: {
      disc: ft.kind(body, { predict: "withInputs" }),
      ball: ft.kind(body, { predict: "everyone" }),
    },
  });
  const stepFor = (side) => (world) =>
    rules(
      [
        ...world.controlled("disc"),
        ...world.each("ball").map((ball) => [ball]),
      ],
      [...world.all("disc"), ...world.all("ball")],
      world.dt,
      side,
    );
  const server = new ft.Server(schema, stepFor("server"), {
    onJoin: (world, player) =>
      world.spawnFor(player, "disc", start(server.connection(player).user)),
  });
  server.world.spawn("ball", start(players));
  let down = [];
  const connections = Array.from({ length: players }, (_, seat) =>
    server.accept((packet) => down.push([seat, packet]), { user: seat }),
  );
  return {
    server: {
      receive: (now, seat, packet) => connections[seat].receive(packet, now),
      update(now) {
        down = [];
        server.update(now);
        return down;
      },
    },
    clients: connections.map((_, seat) => {
      const client = new ft.Client(schema, stepFor(seat));
      return {
        ...clientEnd(client),
        bodies: () => [...client.view("disc"), ...client.view("ball")],
      };
    }),
  };
}
