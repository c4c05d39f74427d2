// What Redis holds of a lasting match. Each of its rooms has an epoch, and writes only under that, so
// one that has been replaced can spoil nothing.
import type { Presence } from "./rooms.js";

/** A room that has not been heard from for so many seconds may be replaced. */
export const LEASE = 3;
/** A match whose players do not come back is dropped after so many. */
const KEPT_FOR = 600;

export interface Saved {
  save: Uint8Array;
  /** The secrets of its players' tickets. */
  secrets: string[];
}

export interface Standing {
  epoch: number;
  isRunning: boolean;
  /** Its room has stopped for certain. */
  isReleased: boolean;
  saved: Saved | undefined;
}

export class Ledger {
  readonly #key: string;

  constructor(
    private readonly presence: Presence,
    match: string,
  ) {
    this.#key = `foretick:${match}`;
  }

  async read(): Promise<Standing> {
    const fields = await this.presence.hgetall(this.#key);
    const newest = (sort: string): number =>
      Math.max(
        -1,
        ...Object.keys(fields)
          .filter((it) => it.startsWith(sort))
          .map((it) => Number(it.slice(sort.length))),
      );
    const epoch = Math.max(newest("claim:"), newest("save:"));
    const text = fields.over ? undefined : fields[`save:${newest("save:")}`];
    const [bytes, ...secrets] = text?.split(" ") ?? [];
    const isReleased = `released:${epoch}` in fields;
    return {
      epoch,
      isReleased,
      isRunning:
        !isReleased && (await this.presence.exists(`${this.#key}:${epoch}`)),
      saved: bytes
        ? { save: Buffer.from(bytes, "base64"), secrets }
        : undefined,
    };
  }

  /** Whether this is the first to ask for that epoch. */
  async claim(epoch: number): Promise<boolean> {
    await this.#lease(epoch);
    return (await this.#count(`claim:${epoch}`)) === 1;
  }

  /** Says that the room lives, and returns whether it still has the match. Redis takes these in order. */
  async renew(epoch: number, saved?: Saved): Promise<boolean> {
    const [, , , successor] = await Promise.all([
      saved && this.#write(epoch, saved),
      this.#lease(epoch),
      this.#count("renewals"),
      this.presence.hget(this.#key, `claim:${epoch + 1}`),
    ]);
    return !successor;
  }

  /** Lets another room take the match at once. */
  async release(epoch: number, saved?: Saved): Promise<void> {
    await Promise.all([
      saved && this.#write(epoch, saved),
      this.#count(`released:${epoch}`),
    ]);
  }

  /** The claims stay, for a frozen room that has yet to wake. */
  async end(epoch: number): Promise<void> {
    await Promise.all([
      this.#count("over"),
      this.presence.hdel(this.#key, `save:${epoch}`),
    ]);
  }

  #write(epoch: number, { save, secrets }: Saved): Promise<unknown> {
    const text = [Buffer.from(save).toString("base64"), ...secrets].join(" ");
    return Promise.all([
      this.presence.hset(this.#key, `save:${epoch}`, text),
      this.presence.hdel(this.#key, `save:${epoch - 1}`),
    ]);
  }

  #lease(epoch: number): Promise<number> {
    return this.presence.hincrbyex(`${this.#key}:${epoch}`, "lives", 1, LEASE);
  }

  #count(field: string): Promise<number> {
    return this.presence.hincrbyex(this.#key, field, 1, KEPT_FOR);
  }
}
