// Prints a hash of every packet of one match with whole-number rules and times.
import { createHash } from 'node:crypto';

import * as ft from 'foretick';

const schema = new ft.Schema({
  tickRate: 50,
  input: { dx: ft.integer(-3, 3), fire: ft.button() },
  entities: { walker: { x: ft.real(), shots: ft.integer(0, 9999) } },
  messages: { shout: { tick: ft.integer(0, 99_999) } },
});

function step(world) {
  for (const [walker, input] of world.controlled('walker')) {
    walker.x += input.dx;
    if (input.fire) world.send('all', 'shout', { tick: world.tick + walker.shots++ });
  }
}

const match = new ft.Match(new ft.Server(schema, step, { onJoin: (world, player) => world.spawnFor(player, 'walker') }));
const [hash, seats] = [createHash('sha256'), ['lossy', 'awful'].map((link) => match.join(new ft.Client(schema, step), link))];
let [packets, frames] = [0, 0];
for (const link of seats.flatMap(({ up, down }) => [up, down])) {
  const send = link.send.bind(link);
  link.send = (packet, now) => {
    packets += 1;
    hash.update(packet);
    send(packet, now);
  };
}
match.run(20_000, (seat) => Object.assign(seat, { frame: 7, input: { dx: ((frames++ >> 5) % 7) - 3, fire: frames % 37 === 0 } }));
console.log(JSON.stringify({ backend: ft.backend, packets, hash: hash.digest('hex') }));
