// The inventory game's JavaScript player. Each line in is a frame, and each line out what came of it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import * as ft from "foretick";

const schema = ft.Schema.fromJSON(
  readFileSync(new URL("schema.json", import.meta.url), "utf8"),
);
const client = new ft.Client(schema, (world) => {
  for (const [hero, input] of world.controlled("hero")) {
    if (input.loot) {
      hero.bag.unshift({ sort: "shield", charge: 2.5 });
      hero.stash.push(2 ** 32 - 1);
    }
    if (input.polish) hero.bag[3].count += 1;
  }
});

for await (const line of createInterface({ input: process.stdin })) {
  const { now, packets, input, upload, looks } = JSON.parse(line);
  const sent = [];
  client.transport = {
    send: (packet) => sent.push(Buffer.from(packet).toString("hex")),
  };
  for (const hex of packets) client.receive(Buffer.from(hex, "hex"), now);
  if (upload) client.send("map", { tiles: Buffer.from(upload, "hex") });
  client.update(input, now);
  const heard = client.events
    .filter(({ type }) => type === "message")
    .map(
      ({ values }) =>
        values.line ?? createHash("sha256").update(values.tiles).digest("hex"),
    );
  const answer = {
    sent,
    heard,
    ...(looks && {
      heroes: client.view("hero"),
      corrections: client.stats().corrections,
    }),
  };
  console.log(
    JSON.stringify(answer, (_, value) =>
      typeof value === "bigint" ? String(value) : value,
    ),
  );
}
