// How every socket treats a slow or broken link. It has no state, so that `foretick/colyseus` can bundle it too.
import type { Disconnect } from "../core/generated.js";

/** Packets are worth nothing late, so past this many unsent bytes they are dropped. */
export const MAX_BACKLOG = 64 * 1024;

/** Whether joining again can mend it. */
export const isPassing = (reason: Disconnect | undefined): boolean =>
  /^(timedOut|forgotten|backlog)$/.test(reason ?? "");

/** Holds a new join back for one frame, in which the game hears of the break and gets its last messages. */
export class Rejoin {
  #isReported = false;

  /** Ask before each frame. */
  isDue(reason: Disconnect | undefined): boolean {
    const isDue = this.#isReported && isPassing(reason);
    this.#isReported = !isDue && isPassing(reason);
    return isDue;
  }
}

/** The code with which a client closes its WebSocket for good. */
export const LEAVING = 1000;

/** A text frame's first word, and the rest. */
export function splitWord(text: string): [word: string, rest: string] {
  const [word] = text.split(" ", 1);
  return [word, text.slice(word.length + 1)];
}

const SILENCE = 3000;
/** A longer time between two frames is the client's own stall, as in a hidden tab. */
const STALL = 500;

/** Finds a socket that has died without closing. */
export class Silence {
  #length = 0;
  #longest = SILENCE;
  #askedAt = performance.now();

  heard(): void {
    this.#length = 0;
    this.#longest = SILENCE;
  }

  /** For a new socket. */
  restart(): void {
    this.#length = 0;
  }

  /** Ask in each frame. After each yes in a row, the next takes twice as long. */
  isTooLong(): boolean {
    const now = performance.now();
    this.#length += Math.min(now - this.#askedAt, STALL);
    this.#askedAt = now;
    if (this.#length <= this.#longest) return false;
    this.#length = 0;
    this.#longest *= 2;
    return true;
  }
}
