// Only compiled. Each expected error fails the build if the types stop catching that mistake.
import * as ft from "foretick";

const schema = new ft.Schema({
  tickRate: 30,
  input: { move: ft.vec2(), fire: ft.button() },
  entities: {
    ship: {
      pos: ft.vec2(),
      team: ft.choice(["red", "blue"]),
      ammo: ft.array(ft.integer(0, 9), 2),
    },
    rock: { size: ft.real() },
  },
  messages: { chat: { text: ft.text(20) }, ping: { at: ft.vec2() } },
});

export const server = new ft.Server(
  schema,
  (world) => {
    for (const [ship, input] of world.controlled("ship")) {
      ship.pos.x += input.move.x * ship.ammo[0];
      // @ts-expect-error: no such field
      ship.hp = 1;
      // @ts-expect-error: no such choice
      ship.team = "green";
    }
    // @ts-expect-error: no such kind
    world.all("boat");
    // @ts-expect-error: a vector is no number
    world.spawn("ship", { pos: 3 });
  },
  {
    onMessage: (world, _, message) =>
      message.name === "chat" &&
      world.send("all", "chat", { text: message.values.text.toUpperCase() }),
    relevance: (_world, _player, entity, kind) =>
      kind === "rock" || entity.team === "red",
  },
);

const client = new ft.Client(schema, () => {});
client.update({ move: [1, 0] });
// @ts-expect-error: no such input
client.update({ jump: true });
// @ts-expect-error: what is drawn is read-only
client.view("ship")[0].pos.x = 1;
export const sizes: number[] = client.events.flatMap((event) =>
  event.type === "spawned" && event.kind === "rock" ? event.entity.size : [],
);

const item = ft.record({ count: ft.integer(0, 9), owner: ft.player() });
const bags = new ft.Schema({
  tickRate: 30,
  entities: {
    hero: {
      bag: ft.list(item, 9),
      hand: ft.optional(item),
      account: ft.uint64(),
    },
  },
});
export const looting = new ft.Server(bags, (world) => {
  const hero = world.spawn("hero", {
    bag: [{ count: 1 }],
    hand: undefined,
    account: 1,
  });
  hero.bag.push({ count: 2 });
  hero.bag = hero.bag.filter(({ count }) => count > 0);
  hero.hand = hero.bag.pop() ?? null;
  hero.account += 1n;
  // @ts-expect-error: no such field in an item
  hero.bag[0].cuont = 1;
  // @ts-expect-error: it may be absent
  hero.hand.count = 1;
});
