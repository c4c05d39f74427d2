// Finds the next room of a lasting match, or has it made.
import {
  GONE,
  roomIdOf,
  RUNS_IN,
  type ClientRoom,
  type Matchmaker,
  type Ticket,
} from "./rooms.js";

/** Until the next try: while the old room's lease may run out, and otherwise. */
const [LONG_WAIT, SHORT_WAIT] = [700, 100];
/** A process that is frozen takes a request and never answers. */
const ANSWER_WITHIN = 2500;

const sleep = (time: number): Promise<undefined> =>
  new Promise((resolve) => setTimeout(resolve, time));

/** Gives none if the match is gone, or once the room is no longer wanted. */
export async function follow<Room extends ClientRoom>(
  matchmakers: readonly Matchmaker<Room>[],
  name: string,
  options: { foretick: Ticket },
  isWanted: () => boolean,
): Promise<Room | undefined> {
  const { match, epoch: known } = options.foretick;
  let [next, turn] = [known + 1, 0];
  while (isWanted()) {
    const matchmaker = matchmakers[turn % matchmakers.length];
    const attempt = matchmaker
      .joinById(roomIdOf(match, next), options)
      .catch(() => matchmaker.create(name, options));
    try {
      const room = await Promise.race([attempt, sleep(ANSWER_WITHIN)]);
      if (room) return room;
      attempt.then(abandon, () => {});
      turn++;
    } catch (error) {
      const text = String((error as Error | undefined)?.message);
      if (text.includes(GONE)) return undefined;
      const running = Number(text.split(RUNS_IN)[1]);
      if (running > known) next = running;
      if (Number.isNaN(running)) turn++;
      const isHopeless = running === known || turn > 10 * matchmakers.length;
      await sleep(isHopeless ? LONG_WAIT : SHORT_WAIT);
    }
  }
  return undefined;
}

export function abandon(room: ClientRoom): void {
  room.reconnection.enabled = false;
  // An attempt that was under way may yet succeed.
  room.onReconnect(() => room.leave());
  if (room.connection.isOpen) room.leave();
}
