// Whether a room may run its match's next tick.
import { LEASE } from "./ledger.js";

/** Redis is taken to be away when a question has had no answer for so long. */
export const AWAY_AFTER = 1500;
/** A longer time between two looks means that this process has stood still. */
const STALL = 1000;

/**
 * A room runs while its lease holds, since nobody may replace it then. It also runs while Redis is away. After a stall
 * it knows neither, and waits until it has learnt one.
 */
export class Tenure {
  isAway = false;
  #leasedUntil = -Infinity;
  #askedAt: number | undefined;
  #lookedAt: number;

  constructor(private readonly beginsAt: number) {
    this.#lookedAt = beginsAt;
  }

  asked(now: number): void {
    this.#askedAt ??= now;
  }

  /** Redis has renewed the lease, in answer to a question of that time. */
  renewed(askedAt: number): void {
    this.#leasedUntil = askedAt + 1000 * LEASE;
    this.#askedAt = undefined;
    this.isAway = false;
  }

  mayRun(now: number): boolean {
    if (now - this.#lookedAt > STALL && this.#askedAt !== undefined)
      this.#askedAt = now;
    this.#lookedAt = now;
    this.isAway = now - (this.#askedAt ?? now) > AWAY_AFTER;
    return now >= this.beginsAt && (now < this.#leasedUntil || this.isAway);
  }
}
