// The released npm package beside today's, as a cached page meets a new server and a new page an old one.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import * as today from 'foretick';

const released = await import('../../target/released/bindings-node/dist/node.js');

function game(ft) {
  const schema = new ft.Schema({
    tickRate: 30,
    input: { run: ft.real(), fire: ft.button() },
    entities: { hero: { x: ft.real(), shots: ft.integer(0, 999) }, shot: { age: ft.integer(0, 99) } },
    messages: { chat: { text: ft.text(20) } },
    effects: { bang: {} },
  });
  function step(world) {
    for (const [hero, input, player] of world.controlled('hero')) {
      hero.x += input.run * world.dt;
      if (input.fire) world.effect(world.spawnFor(player, 'shot', { age: hero.shots++ % 5 }), 'bang');
    }
    for (const shot of world.each('shot')) if (++shot.age > 20) world.despawn(shot);
  }
  return [schema, step];
}

const hooks = {
  onJoin: (world, player) => world.spawnFor(player, 'hero'),
  onMessage: (world, _, { values }) => world.send('all', 'chat', values),
};

for (const [name, host, guest] of [["a released client on today's server", today, released], ["today's client on the released server", released, today]]) {
  test(name, () => {
    const match = new host.Match(new host.Server(...game(host), hooks));
    const seat = match.join(new guest.Client(...game(guest)), 'lossy');
    const heard = [];
    const listen = () => heard.push(...seat.client.events.filter(({ type }) => type === 'message').map(({ values }) => values.text));
    match.run(2000);
    const lines = Array.from({ length: 30 }, (_, round) => `line ${round}`);
    for (const text of lines) {
      seat.client.send('chat', { text });
      for (const fire of [true, false]) {
        seat.input = { run: 2, fire };
        match.run(100, listen);
      }
    }
    seat.input = {};
    match.run(3000, listen);
    const [truth] = match.server.world.all('hero');
    assert.deepEqual([{ ...seat.client.mine('hero')[0] }, truth.shots, heard], [{ ...truth }, lines.length, lines]);
  });
}
