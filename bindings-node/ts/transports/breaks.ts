// How every socket treats a slow or broken link. It has no state, so that `foretick/colyseus` can bundle it too.
import type { Disconnect } from "../core/generated.js";

/** Packets are worth nothing late, so past this many unsent bytes they are dropped. */
export const MAX_BACKLOG = 64 * 1024;

/** Whether joining again can mend it. */
export const isPassing = (reason: Disconnect | undefined): boolean =>
  /^(timedOut|forgotten|backlog)$/.test(reason ?? "");

/** The code with which a client closes its WebSocket for good. */
export const LEAVING = 1000;

/** A text frame's first word, and the rest. */
export function splitWord(text: string): [word: string, rest: string] {
  const [word] = text.split(" ", 1);
  return [word, text.slice(word.length + 1)];
}
