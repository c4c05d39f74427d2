import {
  asBytes,
  finite,
  player as checkedPlayer,
  wrong,
} from "../core/checks.js";
import { callback, Engine, fixRules } from "./engine.js";
import {
  REASONS,
  SERVER_SETTINGS,
  type Disconnect,
  type PlayerStats,
  type ServerSettings,
  type ServerStats,
} from "../core/generated.js";
import type { Entity, Given, Values } from "../schema/fields.js";
import {
  giveMessage,
  progressOf,
  takeMessage,
  type Progress,
} from "./messages.js";
import { sourceOf, type Sink } from "./recorder.js";
import type { Definition, Group, Kinds, Schema } from "../schema/schema.js";
import { settingNumbers } from "./settings.js";
import { RESTORES, savedSchema, savedSource, type Restoring } from "./saves.js";
import { calls, encoder, NONE, orUndefined } from "../core/instance.js";
import { World, type KindName } from "./world.js";

/** Advances the world by one tick: on the server, in prediction and in replay. */
export type Step<D extends Definition> = (world: World<D>) => void;

/** A message or an effect. Checking `name` narrows `values`. */
export type Named<Records> = {
  [K in keyof Records & string]: { name: K; values: Values<Records[K]> };
}[keyof Records & string];

/** The arguments of a rule about one entity. Checking the kind narrows the entity. */
type About<D extends Definition> = {
  [K in KindName<D>]: [
    world: World<D>,
    player: number,
    entity: Entity<Kinds<D>[K]>,
    kind: K,
  ];
}[KindName<D>];

export interface ServerOptions<D extends Definition> extends ServerSettings {
  /** Before the step of a player's first tick. */
  onJoin?(world: World<D>, player: number): unknown;
  /** Once a player is gone. What they still own afterwards is despawned. */
  onLeave?(world: World<D>, player: number, reason: Disconnect): unknown;
  /** Before the step of the tick at which a player sent a message. */
  onMessage?(
    world: World<D>,
    player: number,
    message: Named<Group<D, "messages">>,
  ): unknown;
  /** For each entity in a player's radius that they do not own: false or 0 hides it, and a larger number is sent more often. */
  relevance?(...about: About<D>): number | boolean;
  /** Records the match. */
  record?: Sink;
}

/** The server's end of one peer's transport. */
export interface Connection {
  /** Its seat, while it has one or is being offered one. */
  readonly player: number | undefined;
  /** What the transport said of it, such as who logged in. */
  readonly user: unknown;
  /** Takes a packet from the peer. A bad one changes nothing and is counted. */
  receive(packet: Uint8Array | ArrayBuffer, now?: number): void;
  /** Says that the transport is gone, so that the player leaves without a timeout. */
  close(): void;
}

export interface AcceptOptions {
  user?: unknown;
  /** What the game knows the player by, such as their account. In a restored match, they get back the seat with that key. */
  key?: string | bigint;
  /** Until the connection is closed, its player stays through any silence, and a client that joins on it gets their entities back. */
  keepSeat?: boolean;
  /** Called when the server is done with the peer, for the transport to hang up. */
  onClose?(): void;
}

interface Peer extends AcceptOptions {
  send(packet: Uint8Array<ArrayBuffer>): void;
  connection: Connection;
  /** When it last had a seat, or was first seen without one. */
  seatedAt?: number;
}

const HOOKS = ["onJoin", "onLeave", "onMessage", "relevance"];
const SWEEP_EVERY = 1000;
const MOST_KEY = 4096;

/** The settings that a transport must know. */
export let limitsOf: <D extends Definition>(
  server: Server<D>,
) => { players: number; packetLimit: number; holdSeat: number };

/** @internal Has the seeds that the settings left out follow from a simulated match's. */
export let seedSimulation: <D extends Definition>(
  server: Server<D>,
  seed: number,
) => void;

/** The authority of one match. Times are milliseconds, and default to `performance.now()`. */
export class Server<D extends Definition = Definition> {
  readonly world: World<D>;
  readonly #engine: Engine;
  readonly #peers = new Map<number, Peer>();
  readonly #kicked = new Set<Peer>();
  #nextPeer = 0;
  #sweptAt: number | undefined;
  /** The time since the first sweep, which goes on where the clock is set back. */
  #age = 0;
  readonly #madeOf: [Schema<D>, Step<D>, ServerOptions<D>];
  #document: Uint8Array | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  static {
    fixRules(this.prototype, HOOKS);
    seedSimulation = (server, seed) =>
      server.#engine.call("a Match", calls.seed_simulation, seed);
    limitsOf = (server) => ({
      players: server.#times(0)[3],
      packetLimit: server.#times(0)[4],
      holdSeat: server.#times(0)[5],
    });
  }

  constructor(
    schema: Schema<D>,
    step: Step<D>,
    options: ServerOptions<D> = {},
  ) {
    const settings = settingNumbers("Server", SERVER_SETTINGS, options, [
      ...HOOKS,
      "record",
    ]);
    const { onJoin, onLeave, onMessage, relevance } = options;
    callback("the step", step ?? null);
    const recorded = sourceOf("server", schema, options);
    const restoring = (options as { [RESTORES]?: Restoring })[RESTORES];
    const engine: Engine = new Engine(
      schema,
      true,
      settings,
      {
        step: () => step(this.world),
        onJoin:
          callback("onJoin", onJoin) &&
          ((player) => onJoin?.(this.world, player)),
        onLeave:
          callback("onLeave", onLeave) &&
          ((player, reason) => onLeave?.(this.world, player, REASONS[reason])),
        onMessage:
          callback("onMessage", onMessage) &&
          ((player, number) => {
            const record = engine.records[number];
            return onMessage?.(this.world, player, {
              name: record.name,
              values: takeMessage(engine.instance, record),
            } as never);
          }),
        relevance:
          callback("relevance", relevance) &&
          ((player) => this.#weigh(relevance as never, player)),
      },
      restoring ? savedSource(restoring, recorded) : recorded,
    );
    engine.instance.givePacket(crypto.getRandomValues(new Uint8Array(32)));
    engine.instance.call(calls.set_entropy);
    this.#engine = engine;
    engine.tick = this.#times(0)[6];
    this.#madeOf = [
      schema,
      step,
      { ...options, [RESTORES]: undefined } as ServerOptions<D>,
    ];
    this.world = new World(engine, schema.definition.tickRate);
  }

  /**
   * A server that goes on from a save, which may be of an earlier schema. The tick and the seeds are the save's. Each
   * player is still in the match, and gets their seat back by its `key`. One who is not back within 30 seconds leaves.
   */
  static restore<D extends Definition>(
    schema: Schema<D>,
    step: Step<D>,
    save: Uint8Array | ArrayBuffer,
    options: ServerOptions<D> = {},
  ): Server<D> {
    const earlier = savedSchema(save);
    const restoring: Restoring = {
      save: asBytes(save),
      earlier,
      isFork: false,
    };
    return new Server(schema, step, {
      ...options,
      [RESTORES]: restoring,
    } as ServerOptions<D>);
  }

  /** The whole match, for `restore`. Play goes on undisturbed. A save has the secret seed and every hidden field. */
  save(): Uint8Array<ArrayBuffer> {
    return this.#save("save", false);
  }

  /**
   * A save with which clients go on where they are, and lose or repeat no press or message. The server is closed
   * afterwards, but tells nobody and hangs up on nobody.
   */
  handOver(): Uint8Array<ArrayBuffer> {
    const save = this.#save("handOver", true);
    this.#peers.clear();
    this.close();
    return save;
  }

  /** A copy of the match, with the same rules, in which every player is a bot that holds their last input. */
  fork(): Server<D> {
    const [schema, step, options] = this.#madeOf;
    const restoring: Restoring = {
      save: this.save(),
      earlier: schema,
      isFork: true,
    };
    return new Server(schema, step, {
      ...options,
      record: undefined,
      [RESTORES]: restoring,
    } as ServerOptions<D>);
  }

  #save(name: string, hasSessions: boolean): Uint8Array<ArrayBuffer> {
    const engine = this.#engine;
    engine.requireIdle(name);
    engine.instance.giveLong(
      (this.#document ??= encoder.encode(JSON.stringify(this.#madeOf[0]))),
    );
    return engine.instance.takePages(
      calls.save,
      Number(hasSessions) + 2 * engine.takeWritten(),
    );
  }

  /** Runs exactly one tick, whatever the time. `inputs` are given to those bots first. */
  runTick(inputs: Record<number, Given<Group<D, "input">>> = {}): void {
    this.#engine.requireIdle("runTick");
    for (const [bot, input] of Object.entries(inputs))
      this.setBotInput(Number(bot), input);
    const failures = this.#engine.writeRecording(this.#engine.update(0, true));
    if (failures) throw failures[0];
  }

  /**
   * Sets the pace of the match, from 0 to 4 times real time. It changes about a round trip later, once every client has
   * heard. Zero is a pause: the step is not run, but hooks are, messages flow, and players join and leave.
   */
  setTimeScale(scale: number): void {
    this.#engine.call(
      "setTimeScale",
      calls.set_time_scale,
      finite("the time scale", scale),
    );
  }

  /** The pace that was last set, as it was rounded. */
  get timeScale(): number {
    return this.#times(0)[7];
  }

  /** Opens a connection for a transport. `send` is given each packet for that peer, to keep. */
  accept(
    send: (packet: Uint8Array<ArrayBuffer>) => void,
    options: AcceptOptions = {},
  ): Connection {
    const engine = this.#engine;
    const peers = this.#peers;
    const peer = this.#nextPeer++;
    engine.requireOpen("accept");
    let key = options.key === undefined ? undefined : keyBytes(options.key);
    const connection: Connection = {
      user: options.user,
      get player() {
        return orUndefined(engine.instance.call(calls.peer_player, peer));
      },
      receive(packet, now = performance.now()) {
        engine.requireIdle("receive");
        const { instance } = engine;
        if (options.key !== undefined && peers.has(peer))
          instance.call(
            calls.identify,
            peer,
            instance.givePacket((key ??= keyBytes(options.key))),
          );
        if (peers.has(peer))
          engine.instance.call(
            calls.server_receive,
            finite("the time", now),
            peer,
            engine.instance.givePacket(asBytes(packet)),
          );
        if (options.keepSeat) engine.instance.call(calls.keep_seat, peer);
      },
      close() {
        if (peers.delete(peer)) engine.instance.call(calls.peer_left, peer);
      },
    };
    peers.set(peer, { ...options, send: callback("send", send), connection });
    return connection;
  }

  /** Runs the ticks that are due, and sends their packets. If the game's code throws, its work is undone and the match goes on. */
  update(now: number = performance.now()): void {
    this.#engine.requireIdle("update");
    const failures = this.#engine.writeRecording(this.#engine.update(now));
    try {
      this.flush();
      if (this.#kicked.size > 0) {
        for (const peer of this.#kicked)
          if (peer.connection.player === undefined && this.#kicked.delete(peer))
            hangUp(peer);
      }
      if (Math.abs(now - (this.#sweptAt ?? Infinity)) >= SWEEP_EVERY)
        this.#sweep(now);
    } catch (error) {
      if (!failures) throw error;
    }
    if (failures) throw failures[0];
  }

  /** Sends the packets that wait. `update` does this too. */
  flush(): void {
    this.#engine.requireIdle("flush");
    this.#flush();
  }

  #flush(): void {
    const { instance } = this.#engine;
    let failures: unknown[] | undefined;
    for (
      let length;
      (length = instance.attempt(calls.server_poll, 0, 0, 0)) !== NONE;
    ) {
      try {
        if (Number.isNaN(length)) throw instance.error();
        this.#peers.get(instance.numbers[0])?.send(instance.takePacket(length));
      } catch (error) {
        (failures ??= []).push(error);
      }
    }
    if (failures) throw failures[0];
  }

  /** Calls `update` on a timer until `close()`. Ticks are counted from the clock, so they do not drift. By default an error is printed once, however often it comes in a row. */
  start(onError: (error: unknown) => void = printNew()): this {
    this.#engine.requireIdle("start");
    clearTimeout(this.#timer);
    const tick = (): void => {
      const failures: unknown[] = [];
      try {
        this.update();
      } catch (error) {
        failures.push(error);
      }
      if (!this.closed)
        this.#timer = setTimeout(
          tick,
          Math.max(0, Math.ceil((this.nextTickAt ?? 0) - performance.now())),
        );
      failures.forEach((error) => onError(error));
    };
    tick();
    return this;
  }

  /** When the next tick is due. */
  get nextTickAt(): number | undefined {
    return orUndefined(this.#times(0)[1]);
  }

  /** The match's own time: tick `n` is due at `n` tick lengths. */
  time(now: number = performance.now()): number {
    const given = finite("the time", now);
    // A closed server has only its reading at zero. Its clock runs if it has ever been updated.
    return this.closed
      ? this.#times(0)[0] + (this.nextTickAt === undefined ? 0 : given)
      : this.#times(given)[0];
  }

  /** The connection in a player's seat. */
  connection(player: number): Connection | undefined {
    return this.#peers.get(
      this.#engine.instance.call(calls.player_peer, checkedPlayer(player)),
    )?.connection;
  }

  /** Seats a player who has no connection, and returns their number. `onJoin` runs next tick, and `kick` removes them. */
  addBot(): number {
    return this.#engine.call("addBot", calls.add_bot);
  }

  /** Gives a bot's input, as `client.update` gives a player's. It is held from the next tick on. */
  setBotInput(bot: number, input: Given<Group<D, "input">>): void {
    const { instance, records } = this.#engine;
    records[records.length - 1].write(instance.row, input);
    this.#engine.call("setBotInput", calls.set_bot_input, checkedPlayer(bot));
  }

  /** Has a bot send a message, as `client.send` does. `onMessage` hears it before the next step. */
  sendAsBot<K extends keyof Group<D, "messages"> & string>(
    bot: number,
    message: K,
    values: Given<Group<D, "messages">[K]> = {},
  ): void {
    const engine = this.#engine;
    engine.requireIdle("sendAsBot");
    const [player, record] = [
      checkedPlayer(bot),
      engine.record(message, "message", "messages"),
    ];
    giveMessage(engine.instance, record, values);
    engine.call("sendAsBot", calls.send_as_bot, player, record.number);
  }

  /** Removes a player. `onLeave` runs next tick. They are told once the messages to them have arrived, and their connection is closed. */
  kick(player: number): void {
    this.#engine.call("kick", calls.kick, checkedPlayer(player));
    const peer = this.#peers.get(
      this.#engine.instance.call(calls.player_peer, player),
    );
    if (peer) this.#kicked.add(peer);
  }

  stats(): ServerStats {
    return this.#engine.instance.object(
      this.#engine.instance.call(calls.server_stats),
    );
  }

  playerStats(player: number): PlayerStats | undefined {
    const length = this.#engine.instance.call(
      calls.player_stats,
      checkedPlayer(player),
    );
    return length === NONE ? undefined : this.#engine.instance.object(length);
  }

  /** How much has arrived of the big message that is coming in from a player, if one is. */
  progress(player: number): Progress | undefined {
    return progressOf(
      this.#engine.instance,
      this.#engine.instance.call(calls.server_progress, checkedPlayer(player)),
    );
  }

  get closed(): boolean {
    return this.#engine.isClosed;
  }

  /** Sends the messages that wait and tells every player, stops the timer and closes all connections. Only the statistics can be read afterwards. */
  close(): void {
    if (this.closed) return;
    this.#engine.requireIdle("close");
    clearTimeout(this.#timer);
    this.#engine.instance.call(calls.server_close);
    // A transport sees by this that the packets which follow are the last, and must not be dropped.
    this.#engine.isClosed = true;
    try {
      this.#flush();
      const failures = this.#engine.writeRecording();
      if (failures) throw failures[0];
    } finally {
      const { instance } = this.#engine;
      const [peers, seats] = [
        [...this.#peers],
        Array.from({ length: limitsOf(this).players }, (_, seat) => seat),
      ];
      for (const [, peer] of peers) peer.connection.close();
      instance.release([
        [calls.server_stats, 0],
        [calls.server_times, 0],
        ...seats.map((seat) => [calls.player_stats, seat] as const),
        ...peers.map(([peer]) => [calls.peer_player, peer] as const),
      ]);
      for (const [, peer] of peers) peer.onClose?.();
    }
  }

  #times(now: number): Float64Array {
    this.#engine.instance.call(calls.server_times, now);
    return this.#engine.instance.numbers;
  }

  /** Hangs up on peers that have had no seat for the length of the timeout. */
  #sweep(now: number): void {
    const time = (this.#age += Math.max(0, now - (this.#sweptAt ?? now)));
    const timeout = this.#times(now)[2];
    this.#sweptAt = now;
    for (const peer of this.#peers.values()) {
      if (peer.seatedAt === undefined || peer.connection.player !== undefined)
        peer.seatedAt = time;
      else if (time - peer.seatedAt >= timeout) hangUp(peer);
    }
  }

  #weigh(
    rule: (...about: unknown[]) => number | boolean,
    player: number,
  ): void {
    const { instance, records } = this.#engine;
    for (
      let first = 0, count;
      (count = instance.call(calls.weigh, first, 0)) > 0;
      first += count
    ) {
      const weights = Array.from(instance.numbers.slice(0, count), (id) => {
        // On the server an id's low half is its slot.
        const kind = records[(this.#engine.standing(id & 0xffff) >> 16) & 0xff]
          .name as KindName<D>;
        const weight = rule(this.world, player, this.world.get(kind, id), kind);
        if (typeof weight !== "boolean" && !(weight >= 0))
          throw wrong(
            "what relevance returns",
            "a boolean, or zero or more",
            weight,
          );
        return Number(weight);
      });
      instance.give(weights).call(calls.weigh, first, 1);
    }
  }
}

/** A number has the bytes of a token's client id, as in the other languages. */
function keyBytes(key: unknown): Uint8Array {
  if (typeof key === "bigint")
    return new Uint8Array(BigUint64Array.of(key).buffer);
  if (typeof key !== "string" || key.length > MOST_KEY)
    throw wrong("key", "a bigint, or text of up to 4,096 characters", key);
  return encoder.encode(key);
}

function printNew(): (error: unknown) => void {
  let last: string | undefined;
  return (error) => {
    const text = error instanceof Error ? error.stack : undefined;
    if (text === undefined || text !== last) console.error(error);
    last = text;
  };
}

function hangUp(peer: Peer): void {
  peer.connection.close();
  peer.onClose?.();
}
