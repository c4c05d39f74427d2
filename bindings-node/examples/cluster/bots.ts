// Fills the cluster with bots. Usage: node bots.ts [COUNT] [URL...]
import { Player } from "./player.ts";

const [count = "8", ...entrances] = process.argv.slice(2);
for (let number = 0; number < Number(count); number++) {
  const player = new Player(
    entrances.length > 0 ? entrances : ["http://127.0.0.1:2567"],
    (notice) => console.log(`bot ${number}: ${notice}`),
  );
  await player.findMatch();
  console.log(`bot ${number} is in ${player.match?.room.roomId}`);
}
