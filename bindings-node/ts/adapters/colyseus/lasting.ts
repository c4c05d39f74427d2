// A match that outlives its room. Its players bring it back: the first to ask for a new room gets it.
import type { Server } from "../../engine/server.js";
import type { Definition } from "../../schema/schema.js";
import { carry, type Doorkeeper, type HostOptions } from "./host.js";
import { Ledger, type Saved } from "./ledger.js";
import {
  encoder,
  GONE,
  MOVED,
  roomIdOf,
  RUNS_IN,
  TICKET,
  type LastingRoom,
  type RoomMember,
  type Ticket,
} from "./rooms.js";
import { AWAY_AFTER, Tenure } from "./tenure.js";

const RENEW_EVERY = 500;
/** A room that was thought dead finds out within this time that it has been replaced. */
const GRACE = 2 * RENEW_EVERY;
/** As long as a restored server waits for its players. */
const TICKETS_WAIT = 30_000;
const HELD_POLL = 20;

export interface LastingOptions extends HostOptions {
  /** Given what the step or a hook throws, and word that Redis is away. The default logs it. */
  onError?(error: unknown): void;
  /** The milliseconds between two saves, and so what a crash can lose. The default is 1,000. */
  saveEvery?: number;
}

/** Colyseus logs the stack of whatever `onCreate` throws, and these are no faults. */
const refusal = (message: string): Error =>
  Object.assign(new Error(message), { stack: message });

function ticketIn(options: unknown): Ticket | undefined {
  const ticket = (options as { foretick?: Ticket } | undefined)?.foretick;
  if (ticket !== undefined && !/^[\w-]{36}$/.test(ticket?.match))
    throw refusal(GONE);
  return ticket;
}

/** Takes the match of a ticket, unless a room has it. */
async function takeOver(
  ledger: Ledger,
  ticket: Ticket,
): Promise<{ epoch: number; saved: Saved; wait: number }> {
  const { epoch, isRunning, isReleased, saved } = await ledger.read();
  if (!saved?.secrets.includes(ticket.secret)) throw refusal(GONE);
  if (isRunning) throw refusal(RUNS_IN + epoch);
  if (!(await ledger.claim(epoch + 1))) throw refusal(RUNS_IN + (epoch + 1));
  return { epoch: epoch + 1, saved, wait: isReleased ? 0 : GRACE };
}

/** Gives out the tickets. The secret of each is the key of its player's seat. */
class Tickets implements Doorkeeper {
  readonly #held = new Set<string>();
  readonly #bySession = new Map<string, string>();
  readonly #expected: Set<string>;
  hasNews = true;

  constructor(
    private readonly room: Omit<Ticket, "secret">,
    expected: string[],
  ) {
    this.#expected = new Set(expected);
    setTimeout(() => this.#expected.clear(), TICKETS_WAIT).unref();
  }

  get secrets(): string[] {
    return [...new Set([...this.#held, ...this.#expected])];
  }

  admit(member: RoomMember, secret = ""): void {
    if (!this.secrets.includes(secret)) throw refusal(GONE);
    this.#bySession.set(member.sessionId, secret);
  }

  keyOf({ sessionId }: RoomMember): string {
    if (!this.#bySession.has(sessionId))
      this.#bySession.set(sessionId, crypto.randomUUID());
    return this.#bySession.get(sessionId)!;
  }

  greet(member: RoomMember): void {
    const secret = this.keyOf(member);
    this.#held.add(secret);
    this.#expected.delete(secret);
    this.hasNews = true;
    member.sendBytes(
      TICKET,
      encoder.encode(JSON.stringify({ ...this.room, secret })),
    );
  }

  forget(secret: string): void {
    this.#held.delete(secret);
    for (const [session, its] of this.#bySession)
      if (its === secret) this.#bySession.delete(session);
  }
}

/**
 * As `hostMatch`, for a match that goes on in another process when this one is drained or dies. Await it first thing in
 * `onCreate`, with that one's `options`. `open` makes the server, from the save if it is given one.
 */
export async function hostLastingMatch<D extends Definition>(
  room: LastingRoom,
  createOptions: unknown,
  open: (save: Uint8Array | undefined) => Server<D>,
  options: LastingOptions = {},
): Promise<Server<D>> {
  const { saveEvery = 1000 } = options;
  if (!(saveEvery > 0))
    throw new RangeError("saveEvery must be a number above zero");
  const onError = options.onError ?? loggingChanges();
  const ticket = ticketIn(createOptions);
  const match = ticket?.match ?? crypto.randomUUID();
  const ledger = new Ledger(room.presence, match);
  const { epoch, saved, wait } = ticket
    ? await takeOver(ledger, ticket)
    : { epoch: 0, saved: undefined, wait: 0 };
  const server = open(saved?.save);
  const tickets = new Tickets({ match, epoch }, saved?.secrets ?? []);
  const tenure = new Tenure(performance.now() + wait);
  if (saved) {
    room.roomId = roomIdOf(match, epoch);
    await room.setPrivate();
    const { onJoin } = room;
    room.onJoin = (member, joinOptions, auth) => {
      tickets.admit(member, ticketIn(joinOptions)?.secret);
      return onJoin?.call(room, member, joinOptions, auth);
    };
  }
  carry(room, server, options, tickets);

  let hasLeft = false;
  let savedAt = -Infinity;
  let renewal: Promise<void> | undefined;
  const leave = (): Promise<unknown> => room.disconnect(MOVED);
  const renew = async (): Promise<void> => {
    const now = performance.now();
    const isDue =
      tickets.hasNews ||
      now - savedAt > saveEvery - Math.min(saveEvery, RENEW_EVERY) / 2;
    if (isDue) [savedAt, tickets.hasNews] = [now, false];
    tenure.asked(now);
    const isOurs = await ledger.renew(
      epoch,
      isDue ? { save: server.save(), secrets: tickets.secrets } : undefined,
    );
    if (isOurs) return tenure.renewed(now);
    hasLeft = true;
    // This closes it without a goodbye, which would tell its players that the match is over.
    if (!server.closed) server.handOver();
    await leave();
  };
  // A failure shows as a lease that is not renewed.
  const keepUp = (): Promise<void> =>
    (renewal ??= renew()
      .catch(() => {})
      .finally(() => (renewal = undefined)));
  const timer = setInterval(
    () => server.closed || keepUp(),
    Math.min(saveEvery, RENEW_EVERY),
  );
  void keepUp();

  const tick = (): void => {
    if (server.closed) return;
    const wasAway = tenure.isAway;
    const mayRun = tenure.mayRun(performance.now());
    try {
      if (mayRun) server.update();
    } catch (error) {
      onError(error);
    }
    setTimeout(
      tick,
      mayRun
        ? Math.ceil((server.nextTickAt ?? 0) - performance.now())
        : HELD_POLL,
    );
    if (tenure.isAway && !wasAway)
      onError(
        new Error(
          `foretick: Redis is away, so room ${room.roomId} plays on without saves`,
        ),
      );
  };
  setTimeout(tick);

  const { onBeforeShutdown, onDispose } = room;
  room.onBeforeShutdown = async () => {
    // With nowhere to put the match, it is better off here.
    if (!(await within(AWAY_AFTER, ledger.renew(epoch))) || server.closed)
      return onBeforeShutdown.call(room);
    hasLeft = true;
    await within(
      AWAY_AFTER,
      ledger.release(epoch, {
        secrets: tickets.secrets,
        save: server.handOver(),
      }),
    );
    await leave();
  };
  room.onDispose = async () => {
    clearInterval(timer);
    await Promise.all([
      hasLeft || within(AWAY_AFTER, ledger.end(epoch)),
      onDispose?.call(room),
    ]);
  };
  return server;
}

/** Nothing, if it fails or takes longer. */
const within = <T>(time: number, answer: Promise<T>): Promise<T | undefined> =>
  new Promise((resolve) => {
    setTimeout(resolve, time, undefined).unref();
    answer.then(resolve, () => resolve(undefined));
  });

/** A step that throws does so in every tick. */
function loggingChanges(): (error: unknown) => void {
  let last: string | undefined;
  return (error) => {
    if (String(error) !== last) console.error(error);
    last = String(error);
  };
}
