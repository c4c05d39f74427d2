// Lists, optionals and records in entities; big messages; and schemas as documents.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { inspect } from "node:util";

import * as ft from "foretick";

import { plain } from "./game.mjs";

const item = ft.record({
  count: ft.integer(1, 999),
  at: ft.vec2(),
  tags: ft.list(ft.integer(0, 9), 3),
});
const schema = new ft.Schema({
  tickRate: 30,
  input: { loot: ft.button() },
  entities: {
    hero: {
      bag: ft.list(item, 8, { watched: true }),
      hand: ft.optional(item),
      pair: ft.array(item, 2),
      friend: ft.player(),
    },
  },
  singletons: {
    bank: { debt: ft.int64(), account: ft.uint64(), flags: ft.uint32() },
  },
  messages: {
    book: { title: ft.text(5000), best: item, pages: ft.bytes(2 ** 21) },
  },
});
const full = (count, tags = []) => ({ count, at: { x: 0, y: 0 }, tags });
const newHero = () =>
  new ft.Server(schema, () => {}).world.spawn("hero", {
    bag: [{}, { count: 2 }, { count: 3 }],
  });

function step(world) {
  for (const [hero, input] of world.controlled("hero"))
    if (input.loot) hero.bag[1].count += 1;
}

test("a list is predicted and watched, and events give the path", () => {
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, "hero", { bag: [{}, {}], friend: player }),
  });
  const [match, client, seen] = [
    new ft.Match(server),
    new ft.Client(schema, step),
    [],
  ];
  const seat = match.join(client, "lossy");
  const paths = (type) =>
    seen.filter((event) => event.type === type).map((event) => event.path);
  match.run(2000);
  seat.input = { loot: true };
  match.run(1000, () => seen.push(...client.events));
  assert.deepEqual(
    [paths("changed"), paths("mispredicted")],
    [["bag[1].count"], []],
  );
  const bank = {
    debt: -(2n ** 63n),
    account: 2n ** 64n - 1n,
    flags: 2 ** 32 - 1,
  };
  Object.assign(server.world.singleton("bank"), bank);
  match.run(1000);
  server.world.all("hero")[0].bag[0].at.y = 3;
  match.run(1000, () => seen.push(...client.events));
  assert.deepEqual(paths("mispredicted"), ["bag[0].at.y"]);
  const [drawn] = client.view("hero");
  assert.deepEqual(
    [
      client.confirmed("bank", client.view("bank")[0]),
      drawn.friend,
      drawn.hand,
    ],
    [bank, 0, null],
  );
  assert.throws(() => drawn.bag.pop(), ft.ReadOnlyError);
  assert.throws(() => drawn.bag[0].cuont, /hero.bag has no field 'cuont'/);
});

test("a list and its items behave as plain ones do", () => {
  const hero = newHero();
  const same = plain(hero.bag);
  let held = [[hero.bag[0], same[0]]];
  let seed = 1;
  const below = (bound) => (seed = (seed * 48_271) % (2 ** 31 - 1)) % bound;
  const changes = [
    (bag, _, fresh) => bag.push(fresh),
    (bag, _, fresh) => bag.unshift(fresh),
    (bag, _, fresh) => (bag[bag.length] = fresh),
    (bag, at, fresh) => bag.splice(at - 2, 1, fresh),
    (bag) => bag.shift(),
    (bag) => bag.pop(),
    (bag, at) => bag.unshift(...bag.splice(at, 1)),
    (bag, at) => (bag.length = Math.max(at, bag.length - 1)),
    (bag) => bag.sort((a, b) => a.count - b.count),
    (bag) => bag.reverse(),
  ];
  for (let turn = 0; turn < 900; turn++) {
    const at = below(same.length || 1);
    const allowed =
      same.length === 0
        ? changes.slice(0, 3)
        : changes.slice(same.length === 8 ? 3 : 0);
    const change = allowed[below(allowed.length)];
    const [ours, theirs] = [hero.bag, same].map((bag) =>
      plain(change(bag, at, full(turn + 4, [turn % 9]))),
    );
    assert.deepEqual(ours, theirs);
    if (at < same.length) held = [...held.slice(-5), [hero.bag[at], same[at]]];
    for (const one of held[below(held.length)]) one.at.x += 1;
    assert.deepEqual(
      plain([hero.bag, held.map(([live]) => live)]),
      [same, held.map(([, other]) => other)],
      `turn ${turn}`,
    );
  }
  for (const bag of [hero.bag, same]) {
    bag.splice(0, 2, full(1), full(3));
    [bag[0], bag[1]] = [bag[1], bag[0]];
  }
  hero.bag = hero.bag.filter(({ count }) => count % 2);
  assert.deepEqual(
    plain(hero.bag),
    same.filter(({ count }) => count % 2),
  );
  assert.ok(Array.isArray(hero.bag));
  assert.equal(inspect(hero.pair[0]), inspect(full(1)));
});

test("an optional is null or a value", () => {
  const hero = newHero();
  hero.hand = hero.bag.pop();
  hero.hand.tags.push(7);
  const dropped = hero.hand;
  hero.hand = undefined;
  assert.deepEqual([hero.hand, plain(dropped)], [null, full(3, [7])]);
});

test("a mistake names its field and changes nothing", () => {
  const hero = newHero();
  const before = plain(hero);
  assert.throws(
    () => hero.bag.push({}, {}, {}, {}, {}, {}),
    /InvalidValueError: hero.bag has room for 8 items, not 9/,
  );
  assert.throws(
    () => (hero.bag = [{}, { tags: [1, 2, 3, 4] }]),
    /hero.bag.tags has room for 3/,
  );
  assert.throws(
    () => hero.bag.unshift({ count: "x" }),
    /hero.bag.count must be a whole number/,
  );
  assert.throws(
    () => (hero.bag[5] = {}),
    /an index of hero.bag must be a whole number, from 0 to 3/,
  );
  assert.throws(() => hero.pair.pop(), /the length of hero.pair must be 2/);
  assert.deepEqual(plain(hero), before);
  const bank = new ft.Server(schema, step).world.singleton("bank");
  for (const wrong of [-1n, 2n ** 64n, 2 ** 60, "1"])
    assert.throws(
      () => (bank.account = wrong),
      /bank.account must be a BigInt/,
    );
});

test("a big message goes both ways, and one past the limit is refused", () => {
  const book = {
    title: "é".repeat(2500),
    best: full(1, [1]),
    pages: Uint8Array.from({ length: 600_000 }, (_, at) => at % 251),
  };
  const server = new ft.Server(schema, step, {
    onMessage: (world, player, { values }) =>
      world.send(player, "book", values),
  });
  const [match, client, heard, shown] = [
    new ft.Match(server),
    new ft.Client(schema, step),
    [],
    [new Set(), new Set()],
  ];
  match.join(client, "clean");
  assert.throws(
    () => client.send("book", { pages: new Uint8Array(2 ** 20 + 1) }),
    /book was not sent: it has 1048577 bytes/,
  );
  client.send("book", book);
  match.run(12_000, () => {
    heard.push(
      ...client.events
        .filter(({ type }) => type === "message")
        .map(({ values }) => values),
    );
    [server.progress(0), client.progress()].forEach((progress, side) =>
      shown[side].add(progress?.received),
    );
  });
  assert.deepEqual(heard, [book]);
  assert.ok(shown.every(({ size }) => size > 10));
});

test("a schema keeps its hash through a document, and a damaged one is refused with its path", () => {
  const text = JSON.stringify(schema);
  for (const given of [text, `\uFEFF${text}`, JSON.parse(text)])
    assert.equal(ft.Schema.fromJSON(given).hash, schema.hash);
  const read = (name) =>
    readFileSync(
      new URL(`../../tests/inventory/${name}`, import.meta.url),
      "utf8",
    );
  for (const line of read("damage.txt").trimEnd().split("\n").slice(1)) {
    const [old, damaged, expected] = line.split(" | ");
    assert.throws(
      () => ft.Schema.fromJSON(read("schema.json").replace(old, damaged)),
      (error) =>
        error instanceof ft.SchemaError && error.message.includes(expected),
      line,
    );
  }
  assert.deepEqual(
    plain(ft.Schema.fromJSON(read("schema.json"))),
    JSON.parse(read("schema.json")),
  );
});
