import { readAll, type Numbers } from "./bulk.js";
import { asBytes, finite, oneOf, onlyOptions } from "../core/checks.js";
import { idOf } from "../schema/codec.js";
import { callback, Engine, fixRules } from "./engine.js";
import { NotAllowedError } from "../core/errors.js";
import {
  CLIENT_SETTINGS,
  REASONS,
  STATUSES,
  type ClientSettings,
  type ClientStats,
  type Disconnect,
} from "../core/generated.js";
import { flushLogs } from "../core/logs.js";
import { giveMessage, progressOf, type Progress } from "./messages.js";
import type { Drawn, EntityRef, Given, Values } from "../schema/fields.js";
import {
  DrawnEntities,
  type ClientEvent,
  type Misprediction,
} from "./drawn.js";
import { sourceOf, type Sink } from "./recorder.js";
import type { Definition, Group, Kinds, Schema } from "../schema/schema.js";
import type { Step } from "./server.js";
import { settingNumbers, smoothingNumbers } from "./settings.js";
import type { Smoothing } from "../core/smoothing.js";
import { calls, NONE, orUndefined } from "../core/instance.js";
import { World, type KindName } from "./world.js";

export interface ClientOptions<D extends Definition> extends ClientSettings {
  /** When a misprediction was found, and the world still holds the prediction. */
  beforeRollback?(world: World<D>): unknown;
  /** When the world holds the server's state and the replay is about to begin. For physics, see `foretick/rapier`. */
  afterReset?(world: World<D>): unknown;
  /** Records all of this client's time. */
  record?: Sink;
  /** Keeps this many of its last milliseconds, for `recording()` and for a kill-cam. */
  keepLast?: number;
}

/** Carries a client's packets. It hands those that arrive to `client.receive`. */
export interface Transport {
  /** Given each packet for the server, to keep. */
  send(packet: Uint8Array<ArrayBuffer>): void;
  /** Called as each update begins. */
  poll?(now: number): void;
  /** Called when the client closes. */
  close?(): void;
}

/** How a remote entity is drawn. Only `interpolate`, the default, agrees with lag compensation. */
export type Draw =
  | "interpolate"
  | "snap"
  /** Gliding to its newest state over `window` milliseconds (100), and if it is to `extrapolate`, on past it. */
  | { mode: "target"; window?: number; extrapolate?: boolean }
  /** Chasing where it will be in a round trip, at that `speed` (5). */
  | { mode: "lead"; speed?: number };

const HOOKS = ["beforeRollback", "afterReset"];
const NO_EVENTS: readonly never[] = Object.freeze([]);

function drawNumbers(draw: Draw): [code: number, number: number] {
  if (typeof draw !== "object" || draw === null)
    return [oneOf("a way to draw", ["interpolate", "snap"], draw), 0];
  onlyOptions(
    "a way to draw",
    draw,
    [
      ["mode", "window", "extrapolate"],
      ["mode", "speed"],
    ][oneOf("mode", ["target", "lead"], draw.mode)],
  );
  return draw.mode === "lead"
    ? [4, finite("speed", draw.speed ?? 5)]
    : [draw.extrapolate ? 3 : 2, finite("window", draw.window ?? 100)];
}

/** @internal For a recording to run a client's frames. */
export let insideOf: <D extends Definition>(
  client: Client<D>,
) => { engine: Engine; schema: Schema<D>; takeEvents(): void };

/** One player's end of a match. Times are milliseconds, and default to `performance.now()`. */
export class Client<D extends Definition = Definition> {
  /** The simulation. Draw from `view`, not from this. */
  readonly world: World<D>;
  /** Where its packets go. `connectWebSocket` and `connectUdp` set it. */
  transport: Transport | undefined;
  readonly #engine: Engine;
  readonly #drawn: DrawnEntities;
  #events: readonly ClientEvent<D>[] = NO_EVENTS;
  readonly #schema: Schema<D>;

  static {
    fixRules(this.prototype, HOOKS);
    insideOf = (client) => ({
      engine: client.#engine,
      schema: client.#schema,
      takeEvents: () => client.#takeEvents(),
    });
  }

  constructor(
    schema: Schema<D>,
    step: Step<D>,
    options: ClientOptions<D> = {},
  ) {
    const settings = settingNumbers("Client", CLIENT_SETTINGS, options, [
      ...HOOKS,
      "record",
      "keepLast",
    ]);
    const { beforeRollback, afterReset } = options;
    callback("the step", step ?? null);
    this.#engine = new Engine(
      schema,
      false,
      settings,
      {
        step: () => step(this.world),
        beforeRollback:
          callback("beforeRollback", beforeRollback) &&
          (() => beforeRollback?.(this.world)),
        afterReset:
          callback("afterReset", afterReset) &&
          (() => afterReset?.(this.world)),
      },
      sourceOf("client", schema, options),
    );
    this.#schema = schema;
    this.world = new World(this.#engine, schema.definition.tickRate);
    this.#drawn = new DrawnEntities(this.#engine);
  }

  /** Takes a packet from the server. The closer `now` is to its true arrival, the less delay the client needs. */
  receive(
    packet: Uint8Array | ArrayBuffer,
    now: number = performance.now(),
  ): void {
    const { instance } = this.#engine;
    this.#engine.requireIdle("receive");
    instance.call(
      calls.client_receive,
      finite("the time", now),
      instance.givePacket(asBytes(packet)),
    );
  }

  /**
   * Runs one frame, after which `events` and `view` are current. Fields left out of `input` are zero
   * or false; with no `input`, the last one is held. If the step throws, its tick is undone and the match goes on.
   */
  update(
    input?: Given<Group<D, "input">>,
    now: number = performance.now(),
  ): void {
    const engine = this.#engine;
    const { instance, records } = engine;
    engine.requireIdle("update");
    this.#events = NO_EVENTS;
    this.transport?.poll?.(now);
    if (input !== undefined) {
      records[records.length - 1].write(instance.row, input);
      instance.call(calls.set_input);
    }
    const failures = engine.writeRecording(engine.update(now));
    const length = instance.call(calls.client_poll, 1);
    const packet = length === NONE ? undefined : instance.takePacket(length);
    this.#takeEvents(instance.numbers[0]);
    if (packet) this.#flush(packet);
    if (failures) throw failures[0];
  }

  #takeEvents(count = this.#engine.instance.call(calls.client_poll, -1)): void {
    this.#events =
      count > 0
        ? Array.from(
            { length: count },
            (_, index) => this.#drawn.event(index) as ClientEvent<D>,
          )
        : NO_EVENTS;
  }

  /** The time of `keepLast`, and up to a quarter more, as the bytes of a file. */
  recording(): Uint8Array<ArrayBuffer> {
    this.#engine.requireIdle("recording");
    if (!this.#engine.isRecorded)
      throw new NotAllowedError(
        "recording is not allowed unless the client was made with keepLast",
      );
    return this.#engine.instance.takePages(calls.recorded_page, 1);
  }

  /** What happened in the last update. */
  get events(): readonly ClientEvent<D>[] {
    return this.#events;
  }

  /** After a `mispredicted` event, which names the first: all that was wrong in that tick. Ask before the next update. */
  mispredictions(): Misprediction[] {
    const all: Misprediction[] = [];
    for (
      let length;
      (length = this.#engine.call(
        "mispredictions",
        calls.mispredictions,
        all.length,
      )) > 0;
    ) {
      all.push(...this.#engine.instance.objects<Misprediction>(length));
    }
    return all;
  }

  /** Every entity of a kind as it should be drawn in this frame. For a singleton, the one. */
  view<K extends KindName<D>>(kind: K): Drawn<Kinds<D>[K]>[] {
    return this.#drawn.list(this.#kind("view", kind)).entities.slice() as never;
  }

  /** Those of `view` that this player owns. */
  mine<K extends KindName<D>>(kind: K): Drawn<Kinds<D>[K]>[] {
    const { player } = this;
    return this.view(kind).filter(
      (entity) => player !== undefined && this.owner(entity) === player,
    );
  }

  /** One entity as it should be drawn, if it is in the view and of that kind. */
  drawn<K extends KindName<D>>(
    kind: K,
    entity: EntityRef | null,
  ): Drawn<Kinds<D>[K]> | undefined {
    return this.#drawn.get(
      this.#kind("drawn", kind),
      idOf("the entity", entity ?? 0),
    ) as never;
  }

  /** Copies one numeric field of all drawn entities of a kind, in the order of `view`, and returns how many there are. */
  read<K extends KindName<D>>(
    kind: K,
    field: keyof Kinds<D>[K] & string,
    out: Numbers,
  ): number {
    const number = this.#kind("read", kind);
    return readAll(
      this.#engine.instance,
      this.#drawn.tables[number],
      1,
      this.#drawn.list(number).indices,
      field,
      out,
    );
  }

  /** The owner of an entity in the view. */
  owner(entity: EntityRef): number | undefined {
    return orUndefined(
      this.#engine.call("owner", calls.shown_owner, idOf("the entity", entity)),
    );
  }

  /** A copy of the newest state that the server sent of an entity: where to draw its ghost. */
  confirmed<K extends KindName<D>>(
    kind: K,
    entity: EntityRef,
  ): Values<Kinds<D>[K]> | undefined {
    const { instance, records } = this.#engine;
    const isKnown =
      (this.drawn(kind, entity) ?? this.world.get(kind, entity)) &&
      instance.call(calls.confirmed, idOf("the entity", entity));
    return isKnown
      ? records[this.#engine.kind(kind)].read(instance.row)
      : undefined;
  }

  /** Sends a message to the server, reliably and in order; big ones have an order of their own. */
  send<K extends keyof Group<D, "messages"> & string>(
    message: K,
    values: Given<Group<D, "messages">[K]> = {},
  ): void {
    const record = this.#engine.record(message, "message", "messages");
    giveMessage(this.#engine.instance, record, values);
    this.#engine.call("send", calls.client_send, record.number);
  }

  /** How much has arrived of the big message that is coming in, if one is. */
  progress(): Progress | undefined {
    return progressOf(
      this.#engine.instance,
      this.#engine.instance.call(calls.client_progress),
    );
  }

  /** Chooses how remote entities of a kind are drawn. */
  setDraw(kind: KindName<D>, draw: Draw): void {
    this.#engine.call(
      "setDraw",
      calls.set_draw,
      this.#engine.kind(kind),
      ...drawNumbers(draw),
    );
  }

  /** Chooses how one remote entity is drawn, or with none leaves that to its kind again. */
  setEntityDraw(entity: EntityRef, draw?: Draw): void {
    this.#engine.call(
      "setEntityDraw",
      calls.set_entity_draw,
      idOf("the entity", entity),
      ...(draw ? drawNumbers(draw) : [Infinity, 0]),
    );
  }

  /** While off, predicted entities and their effects are shown like remote ones: a round trip late. */
  setPrediction(on: boolean): void {
    this.#engine.call("setPrediction", calls.set_prediction, on ? 1 : 0);
  }

  /** Changes how corrections are hidden, or with none goes back to the default. */
  setSmoothing(smoothing?: Smoothing): void {
    this.#engine.instance.give(smoothingNumbers("smoothing", smoothing));
    this.#engine.call("setSmoothing", calls.set_smoothing);
  }

  get status(): (typeof STATUSES)[number] {
    return STATUSES[this.#engine.instance.call(calls.status)];
  }

  /** Its player, while it is connected. */
  get player(): number | undefined {
    return this.status === "connected"
      ? this.#engine.instance.numbers[0]
      : undefined;
  }

  /** Why, while it is disconnected. */
  get disconnectReason(): Disconnect | undefined {
    return this.status === "disconnected"
      ? REASONS[this.#engine.instance.numbers[0]]
      : undefined;
  }

  /** An estimate of `server.time()`, if the link is equally slow both ways. */
  serverTime(now: number = performance.now()): number | undefined {
    const [given, offset] = [finite("the time", now), this.#time(0)];
    return offset === undefined ? offset : given + offset;
  }

  /** About when the next tick is due, for a client with no frames of its own. */
  get nextTickAt(): number | undefined {
    return this.#time(1);
  }

  /** The server's time for which remote entities were last drawn. */
  get drawnTime(): number | undefined {
    return this.#time(2);
  }

  stats(): ClientStats {
    return this.#engine.instance.object(
      this.#engine.instance.call(calls.client_stats),
    );
  }

  /** Joins afresh: as a new player, unless the server holds its seat. */
  reconnect(): void {
    this.#engine.call("reconnect", calls.reconnect);
  }

  get closed(): boolean {
    return this.#engine.isClosed;
  }

  /** Leaves the match and closes the transport. Only the status and statistics can be read afterwards. */
  close(): void {
    if (this.closed) return;
    const { instance } = this.#engine;
    this.#engine.requireIdle("close");
    instance.call(calls.client_close);
    this.#engine.isClosed = true;
    try {
      this.#flush();
      this.transport?.close?.();
      flushLogs(instance);
      const failures = this.#engine.writeRecording();
      if (failures) throw failures[0];
    } finally {
      instance.release(
        [calls.status, calls.client_stats, calls.client_times].map((call) => [
          call,
          0,
        ]),
      );
    }
  }

  /** Sends the packets that wait, after any `first`. */
  #flush(first?: Uint8Array<ArrayBuffer>): void {
    const { instance } = this.#engine;
    if (first) this.transport?.send(first);
    for (let length; (length = instance.call(calls.client_poll)) !== NONE;)
      this.transport?.send(instance.takePacket(length));
  }

  #kind(call: string, name: string): number {
    this.#engine.requireOpen(call);
    return this.#engine.kind(name);
  }

  #time(which: number): number | undefined {
    this.#engine.instance.call(calls.client_times);
    return orUndefined(this.#engine.instance.numbers[which]);
  }
}
