// The example's process, whose rooms also tell the truth and echo messages.
import { ArenaRoom } from "../../bindings-node/examples/cluster/room.ts";

const { onCreate } = ArenaRoom.prototype;
ArenaRoom.prototype.onCreate = async function (options) {
  this.settings.onMessage = (world, player, { name, values }) =>
    world.send(player, name, values);
  await onCreate.call(this, options);
  const { world } = this.server;
  this.onMessage("ships", () =>
    world.all("ship").map(({ id, pos, hp }) => ({ id, ...pos, hp })),
  );
  this.onMessage(
    "score",
    (_, goals) => void (world.singleton("score").goals[0] += goals),
  );
  const update = this.server.update.bind(this.server);
  this.server.update = () => {
    update();
    if (isWatched) console.log(`tick of ${this.roomId}`);
  };
};

let isWatched = false;
process.on("SIGWINCH", () => console.log("watching", (isWatched = true)));

await import("../../bindings-node/examples/cluster/server.ts");
