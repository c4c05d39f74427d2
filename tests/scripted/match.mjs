// Prints every packet of one match with whole-number rules and times, as its siblings do.
import assert from "node:assert/strict";

import * as ft from "foretick";

assert.equal(ft.backend, process.argv[2]);
const schema = new ft.Schema({
  tickRate: 50,
  input: { dx: ft.integer(-3, 3), fire: ft.button() },
  entities: { walker: { x: ft.real(), shots: ft.integer(0, 9999) } },
  messages: { shout: { tick: ft.integer(0, 99_999) } },
});

function step(world) {
  for (const [walker, input] of world.controlled("walker")) {
    walker.x += input.dx + world.random(walker).below(3);
    if (input.fire)
      world.send("all", "shout", { tick: world.tick + walker.shots++ });
  }
}

let now = 0;
const through = (link) => (packet) => {
  console.log(now, Buffer.from(packet).toString("hex"));
  link.send(packet, now);
};
const server = new ft.Server(schema, step, {
  seed: 0,
  onJoin: (world, player) => world.spawnFor(player, "walker"),
});
const seats = ["lossy", "awful"].map((link, number) => {
  const [client, up, down] = [
    new ft.Client(schema, step),
    new ft.Link(link, 2 * number),
    new ft.Link(link, 2 * number + 1),
  ];
  client.transport = { send: through(up) };
  return { client, up, down, connection: server.accept(through(down)) };
});
for (; now < 20_000; now += 7) {
  for (const { up, connection } of seats)
    up.deliver((packet) => connection.receive(packet, now), now);
  server.update(now);
  for (const { client, down } of seats) {
    down.deliver((packet) => client.receive(packet, now), now);
    client.update({ dx: ((now >> 8) % 7) - 3, fire: now % 37 === 0 }, now);
  }
}
