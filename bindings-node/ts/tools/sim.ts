// A bad network and a whole match on simulated time. All times are milliseconds.
import {
  asBytes,
  finite,
  oneOf,
  onlyOptions,
  optional,
  whole,
  wrong,
} from "../core/checks.js";
import type { Client } from "../engine/client.js";
import type { Given } from "../schema/fields.js";
import { NAMES } from "../core/generated.js";
import { Part } from "../parts/part.js";
import type { Definition, Group } from "../schema/schema.js";
import {
  seedSimulation,
  type Connection,
  type Server,
} from "../engine/server.js";
import { calls, NONE, orUndefined, shared } from "../core/instance.js";

const FAULTS = [
  "rtt",
  "jitter",
  "loss",
  "burst",
  "duplicates",
  "reordering",
  "bandwidth",
] as const;
const SIZES = ["queue", "mtu"] as const;
const SWITCHES = ["tcp", "fading"] as const;

/** How bad a link is. Times are for the round trip, and shares run from 0 to 1. */
export type LinkProfile =
  | (typeof NAMES)[number]
  | {
      rtt?: number;
      /** The round trip varies evenly by up to this much either way. */
      jitter?: number;
      loss?: number;
      /** How many packets are lost in a row, on average. */
      burst?: number;
      duplicates?: number;
      /** The share of packets held back by up to 100 ms more. */
      reordering?: number;
      /** The bits a second that each direction carries, counting 53 bytes of headers for each packet. */
      bandwidth?: number;
      /** That bandwidth wanders and stalls as a radio's does, in each direction by itself. */
      fading?: boolean;
      /** In place of a bandwidth, as Mahimahi records it: the times at each of which 1,500 bytes can pass. */
      capacity?: readonly number[];
      /** The bytes that can wait for either. The default is 64,000. */
      queue?: number;
      /** The largest packet that passes, in bytes. */
      mtu?: number;
      /** Nothing is lost, doubled or overtaken: a loss is sent again, and holds up all behind it. */
      tcp?: boolean;
      /** A recording, with null for a loss, whose delays and losses come on top of the rest. */
      trace?: readonly (readonly [time: number, rtt: number | null])[];
    };

/** One direction of a bad network. The same seed gives the same faults. */
export class Link {
  readonly #part: Part;

  constructor(profile: LinkProfile = "perfect", seed = 1) {
    this.#part = new Part("Link", [whole("the seed", seed)]);
    this.setProfile(profile);
  }

  /** Changes the link for packets sent from now on. */
  setProfile(profile: LinkProfile): void {
    const [name, custom] =
      typeof profile === "string" ? [profile, {}] : ["perfect", profile];
    onlyOptions("a link", custom, [
      ...FAULTS,
      ...SIZES,
      ...SWITCHES,
      "trace",
      "capacity",
    ]);
    const faults = FAULTS.map((fault) => optional(fault, custom[fault]));
    const sizes = SIZES.map((size) =>
      custom[size] === undefined ? NaN : whole(size, custom[size], 0, 2 ** 31),
    );
    const switches = SWITCHES.map((name) => {
      if (custom[name] !== undefined && typeof custom[name] !== "boolean")
        throw wrong(name, "true or false", custom[name]);
      return custom[name] ? 1 : NaN;
    });
    const { trace = [], capacity = [] } = custom;
    if (!Array.isArray(capacity))
      throw wrong("capacity", "an array of times", capacity);
    const samples = [
      ...trace.map(([time, rtt]) => [
        finite("a trace's time", time),
        optional("a trace's rtt", rtt ?? undefined),
      ]),
      ...capacity.map((time) => [finite("a capacity's time", time), NaN]),
    ].flat();
    for (let at = 0; at < samples.length; at += shared.numbers.length) {
      const page = samples.slice(at, at + shared.numbers.length);
      this.#part.invoke("AddSamples", page.length / 2, page);
    }
    this.#part.invoke("SetProfile", oneOf("a link", NAMES, name), [
      ...faults,
      ...sizes,
      ...switches,
      custom.trace?.length ?? NaN,
      custom.capacity ? 1 : NaN,
    ]);
  }

  send(
    packet: Uint8Array | ArrayBuffer,
    now: number = performance.now(),
  ): void {
    this.#part.invoke("Send", finite("the time", now), [
      shared.givePacket(asBytes(packet)),
    ]);
  }

  /** Hands over each packet that has arrived by `now`, with when it did. */
  deliver(
    to: (packet: Uint8Array<ArrayBuffer>, arrival: number) => void,
    now: number = performance.now(),
  ): void {
    for (
      let length;
      (length = this.#part.invoke("Receive", finite("the time", now))) !== NONE;
    )
      to(shared.takePacket(length), shared.numbers[0]);
  }

  get nextArrival(): number | undefined {
    return orUndefined(this.#part.invoke("NextArrival"));
  }

  /** How long the last packet that it took had to wait for the bandwidth. */
  get queueDelay(): number {
    return this.#part.invoke("QueueDelay");
  }

  /** Loses the next so many packets, whatever the profile. */
  loseNext(packets: number): void {
    this.#part.invoke("LoseNext", whole("the packets", packets));
  }

  stats(): { packets: number; bytes: number; lost: number; largest: number } {
    return shared.object(this.#part.invoke("Stats"));
  }
}

/** A simulated link in front of a real socket, on real time. */
export class Detour {
  readonly down = new Link("perfect", 2);
  readonly #up = new Link("perfect", 1);
  readonly #socket: (packet: Uint8Array<ArrayBuffer>) => void;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(socket: (packet: Uint8Array<ArrayBuffer>) => void) {
    this.#socket = socket;
  }

  setProfile(profile: LinkProfile): void {
    for (const link of [this.#up, this.down]) link.setProfile(profile);
  }

  send(packet: Uint8Array): void {
    this.#up.send(packet);
    this.flush(performance.now());
  }

  /** Sends what has crossed the link by `until`: by default, everything. */
  flush(until = 1e15): void {
    this.#up.deliver(this.#socket, until);
    clearTimeout(this.#timer);
    const next = this.#up.nextArrival;
    if (next !== undefined)
      this.#timer = setTimeout(
        () => this.flush(performance.now()),
        Math.max(0, Math.ceil(next - until)),
      );
  }
}

/** One client of a `Match`, with all that lies between it and the server. */
export interface Seated<D extends Definition> {
  readonly client: Client<D>;
  readonly up: Link;
  readonly down: Link;
  /** What its next frames are given. */
  input: Given<Group<D, "input">> | undefined;
  /** The time from one frame to the next. */
  frame: number;
  /** The match's time of its next frame. Put it off to freeze the client. */
  nextFrame: number;
}

/** A server and its clients on simulated time, to test a game without sockets or waiting. Its seed stands in for those that the server's settings left out. */
export class Match<D extends Definition> {
  #now = 0;
  #seed: number;
  readonly #seats: (Seated<D> & { connection: Connection })[] = [];

  constructor(
    readonly server: Server<D>,
    seed = 1,
  ) {
    this.#seed = 1000 * whole("the seed", seed);
    seedSimulation(server, seed);
  }

  get now(): number {
    return this.#now;
  }

  join(client: Client<D>, link: LinkProfile = "perfect"): Seated<D> {
    const up = new Link(link, this.#seed++);
    const down = new Link(link, this.#seed++);
    const connection = this.server.accept((packet) =>
      down.send(packet, this.#now),
    );
    client.transport = {
      send: (packet) => up.send(packet, this.#now),
      poll: (now) =>
        down.deliver((packet, arrival) => client.receive(packet, arrival), now),
    };
    return this.#seats[
      this.#seats.push({
        client,
        up,
        down,
        connection,
        input: undefined,
        frame: 1000 / 60,
        nextFrame: this.#now,
      }) - 1
    ];
  }

  /** Plays for `duration`. After each frame of any client, `onFrame` can look at it and set its next input. */
  run(duration: number, onFrame?: (seat: Seated<D>) => void): void {
    const end = this.#now + finite("the duration", duration);
    for (;;) {
      const frames = this.#seats.map((seat) =>
        seat.client.closed ? NaN : seat.nextFrame,
      );
      const turn = shared
        .give([this.server.nextTickAt ?? NaN, ...frames])
        .call(calls.next_turn, this.#now, end, frames.length);
      this.#now = shared.numbers[0];
      if (turn === NONE) return;
      const seat = this.#seats[turn];
      if (seat) {
        seat.nextFrame = this.#now + Math.max(seat.frame, 0.001);
        seat.client.update(seat.input, this.#now);
        onFrame?.(seat);
      } else {
        for (const { up, connection } of this.#seats)
          up.deliver(
            (packet, arrival) => connection.receive(packet, arrival),
            this.#now,
          );
        this.server.update(this.#now);
      }
    }
  }
}
