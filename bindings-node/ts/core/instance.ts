// The one way into the core, the same for the napi and the wasm build. `src/io.rs` has the same layout.
import * as errors from "./errors.js";
import type { ErrorClass } from "./generated.js";

const NUMBERS = 16_384;
const ROW = 20_480;
const BYTES = 524_288;
const IO_WORDS = NUMBERS + ROW / 2 + BYTES / 8;
const SLAB = 16_384;
const MOST_PROPERTIES = 128;

/** In place of a result that is missing. */
export const NONE = -Infinity;

/** @internal */
export type Call = (call: number, a: number, b: number, c: number) => number;

/** @internal Memory that both languages see, from `offset` on. */
interface Region {
  memory: { readonly buffer: ArrayBuffer };
  offset: number;
}

export interface Backend {
  name: "native" | "wasm";
  /** @internal `share` makes room for so many 32-bit words of tables, beside `bytes` of storage that only the core sees. */
  open(words: number): {
    call: Call;
    io: Region;
    share(words: number, bytes: number): Region;
    close?(): void;
  };
}

/** Cells, seen as integers and as floats. */
export interface Words {
  i32: Int32Array;
  f32: Float32Array;
}

type CallName =
  | "begin_schema"
  | "add_record"
  | "add_field"
  | "take_logs"
  | "pack_bytes"
  | "unpack_bytes"
  | "pack_motion"
  | "unpack_motion"
  | "next_turn"
  | "build"
  | "describe"
  | "begin"
  | "resume"
  | "list"
  | "slot"
  | "require_writable"
  | "spawn"
  | "despawn"
  | "teleport"
  | "set_owner"
  | "players"
  | "input"
  | "send"
  | "effect"
  | "rewound"
  | "random"
  | "set_focus"
  | "set_radius"
  | "take_finding"
  | "server_receive"
  | "server_poll"
  | "server_times"
  | "peer_player"
  | "player_peer"
  | "peer_left"
  | "keep_seat"
  | "kick"
  | "server_close"
  | "weigh"
  | "server_stats"
  | "player_stats"
  | "set_input"
  | "client_receive"
  | "client_poll"
  | "client_send"
  | "event"
  | "status"
  | "client_times"
  | "client_close"
  | "reconnect"
  | "shown_slot"
  | "shown_owner"
  | "confirmed"
  | "set_draw"
  | "set_entity_draw"
  | "set_prediction"
  | "set_smoothing"
  | "client_stats"
  | "part_names"
  | "make"
  | "free"
  | "invoke"
  | "read_column"
  | "write_column"
  | "blend"
  | "advance_motion"
  | "make_token"
  | "check_binding"
  | "is_guess"
  | "follow"
  | "reveal"
  | "set_predicted"
  | "set_predict_within"
  | "secret_random"
  | "seed"
  | "set_entropy"
  | "seed_simulation"
  | "attach"
  | "parent"
  | "pose"
  | "round"
  | "mispredictions"
  | "add_bot"
  | "set_bot_input"
  | "blank"
  | "schema_hash"
  | "begin_long"
  | "give_long"
  | "take_long"
  | "client_progress"
  | "server_progress"
  | "build_recorded"
  | "open_recording"
  | "recorded_page"
  | "end_recording"
  | "play"
  | "played_input"
  | "replayed"
  | "set_team"
  | "team"
  | "begin_level"
  | "is_ready"
  | "is_paused"
  | "identify"
  | "set_time_scale"
  | "send_as_bot"
  | "keep_schema"
  | "changes"
  | "open_save"
  | "save"
  | "restore"
  | "rerun_difference";

/** Each call's number, as the core lists them. */
export let calls: Readonly<Record<CallName, number>>;
/** The same for the kinds of part and their methods, which only the full build has. */
export let partNames: Readonly<Record<string, number>>;
/** The instance that the parts share. */
export let shared: Instance;
/** Which build of the core is in use. */
export let backend: Backend["name"];
let installed: Record<"client" | "other", Backend>;

function listed(call: number): Record<string, number> {
  const lists = shared.text(shared.call(call)).split(",");
  const numbered = (list: string): [string, number][] =>
    list
      .trim()
      .split(/\s+/)
      .map((name, number) => [name, number]);
  return Object.fromEntries(lists.flatMap(numbered));
}

export function install(
  chosen: Backend,
  forClients = chosen,
  isFull = true,
): void {
  installed = { client: forClients, other: chosen };
  backend = chosen.name;
  shared = new Instance();
  calls = listed(0) as typeof calls;
  if (isFull) partNames = listed(calls.part_names);
}

/** Finishes a load that is under way, without waiting for the event loop. */
let loadNow: (() => void) | undefined;

/** WebKit may run a module before the top-level `await` of one that it imports is over. */
export function requireCore(): void {
  if (!installed) loadNow?.();
}

/** Loads a browser's build. The full one serves a client too, so it is never replaced by the lean one. */
export async function load(url: URL, isFull: boolean): Promise<void> {
  let isLoaded = false;
  const use = (module: WebAssembly.Module): void => {
    const loaded = wasmBackend(module);
    if (!isLoaded && (isFull || !installed)) install(loaded, loaded, isFull);
    isLoaded = true;
  };
  loadNow = () => use(new WebAssembly.Module(fetchNow(url)));
  const response = await fetch(url);
  const bytes = new Uint8Array(await response.arrayBuffer());
  // A development server answers for a missing file with its page, and wasm begins with a zero.
  if (!response.ok || bytes[0] !== 0) {
    const cure =
      "With Vite, set optimizeDeps: { exclude: ['foretick'] }. With esbuild, copy that file from foretick/bindings-node/dist beside the bundle";
    throw new errors.ForetickError(
      `could not load ${url}: ${response.status}. ${cure}`,
    );
  }
  // Not compiled as a stream, which would need the server to know wasm's content type.
  use(await WebAssembly.compile(bytes));
}

/** A request that blocks can only give text, so this asks for one character for each byte. */
function fetchNow(url: URL): Uint8Array<ArrayBuffer> {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.overrideMimeType("text/plain;charset=x-user-defined");
  request.send();
  return Uint8Array.from(request.responseText, (byte) => byte.charCodeAt(0));
}

/** @internal */
export function wasmBackend(module: WebAssembly.Module): Backend {
  return {
    name: "wasm",
    open(words) {
      const { allocate, open, share, call, memory } = new WebAssembly.Instance(
        module,
      ).exports as {
        allocate(bytes: number): number;
        open(io: number): number;
        share(instance: number, tables: number, words: number): void;
        call(instance: number, ...rest: Parameters<Call>): number;
        memory: WebAssembly.Memory;
      };
      const io = allocate(8 * words) >>> 0;
      const instance = open(io);
      return {
        call: (number, a, b, c) => call(instance, number, a, b, c),
        io: { memory, offset: io },
        share(tableWords) {
          const offset = allocate(4 * tableWords) >>> 0;
          share(instance, offset, tableWords);
          return { memory, offset };
        },
      };
    },
  };
}

const ERRORS: Record<ErrorClass, typeof errors.ForetickError> = errors;

const camelCase = (text: string): string =>
  text.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** How each sort of property that `src/io.rs` gives is read, from its number and its text. */
const SORTS: Record<string, (number: number, text: string) => unknown> = {
  n: (number) => number,
  f: (number) => number !== 0,
  d: (number) => orUndefined(number),
  m: (number) => orUndefined(number) ?? null,
  t: (_, text) => text,
  w: (_, text) => camelCase(text),
};

export const encoder = new TextEncoder();
export const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
let slab = new ArrayBuffer(0);
let slabUsed = 0;

/** One server, one client, or all the parts, in the core. */
export class Instance {
  numbers!: Float64Array;
  row!: Words;
  bytes!: Uint8Array;
  indices!: Uint32Array;
  #core: ReturnType<Backend["open"]>;
  /** What broke the core, after which it is never called again. */
  #fault: errors.ForetickError | undefined;
  #first: Float64Array | undefined;

  constructor(isClient = false) {
    requireCore();
    this.#core = installed[isClient ? "client" : "other"].open(IO_WORDS);
    this.#map();
  }

  #map(): void {
    const {
      memory: { buffer },
      offset,
    } = this.#core.io;
    const row = offset + 8 * NUMBERS;
    this.numbers = new Float64Array(buffer, offset, NUMBERS);
    this.row = wordsAt(buffer, row, ROW);
    this.bytes = new Uint8Array(buffer, row + 4 * ROW, BYTES);
    this.indices = new Uint32Array(buffer, row + 4 * ROW, BYTES / 4);
  }

  /** Has the engine that was just built keep its tables, of these lengths, where JavaScript sees them. */
  share(lengths: readonly number[], bytes: number): Words[] {
    let { memory, offset } = this.#core.share(
      lengths.reduce((sum, length) => sum + length),
      bytes,
    );
    this.#map();
    // The tables move there with the first call.
    this.call(0);
    return lengths.map((length) => {
      offset += 4 * length;
      return wordsAt(memory.buffer, offset - 4 * length, length);
    });
  }

  /** Frees the core. The `kept` calls go on giving what they give now, and any other gives nothing. */
  release(kept: readonly (readonly [call: number, argument: number])[]): void {
    const answers = new Map(
      kept.map(([call, a]) => {
        const result = this.call(call, a);
        return [
          `${call} ${a}`,
          {
            result,
            numbers: this.numbers.slice(0, MOST_PROPERTIES),
            bytes: this.bytes.slice(0, Math.max(result, 0)),
          },
        ];
      }),
    );
    this.#core.close?.();
    const call: Call = (number, a) => {
      const {
        result = NONE,
        numbers = [],
        bytes = [],
      } = answers.get(`${number} ${a}`) ?? {};
      this.numbers.set(numbers);
      this.bytes.set(bytes);
      return result;
    };
    this.#core = { io: this.#core.io, call, share: () => this.#core.io };
  }

  /** Returns NaN on an error, which `error` then gives. */
  attempt(call: number, a: number, b: number, c: number): number {
    if (this.#fault) throw this.#fault;
    try {
      return this.#core.call(call, a, b, c);
    } catch (cause) {
      throw (this.#fault = new errors.ForetickError(
        `foretick's core has failed, and this object cannot go on: ${cause}`,
        { cause },
      ));
    }
  }

  call(call: number, a = 0, b = 0, c = 0): number {
    const result = this.attempt(call, a, b, c);
    // A wasm memory that grows detaches every view of it. Only building and the parts allocate.
    if (this.numbers.length === 0) this.#map();
    if (Number.isNaN(result)) throw this.error();
    return result;
  }

  error(): errors.ForetickError {
    const [, name, text] = /^(\w+) (.*)$/s.exec(this.text(this.numbers[0]))!;
    // These name a setting or a call, in Rust's spelling.
    const isAboutApi =
      / must be | is not allowed /.test(text) && name !== "SchemaError";
    return new ERRORS[name as ErrorClass](isAboutApi ? camelCase(text) : text);
  }

  give(numbers: readonly number[]): this {
    if (numbers.length > NUMBERS)
      throw new errors.InvalidValueError(
        `more than ${NUMBERS} numbers in one call`,
      );
    this.numbers.set(numbers);
    return this;
  }

  /** Puts a packet where the core reads it. One beyond any limit is cut, and still refused as too long. */
  givePacket(packet: Uint8Array): number {
    this.bytes.set(packet.length > BYTES ? packet.subarray(0, BYTES) : packet);
    return Math.min(packet.length, BYTES);
  }

  /** Adds bytes to those that the next call takes whole. */
  giveLong(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += BYTES)
      this.call(calls.give_long, this.givePacket(bytes.subarray(at)));
  }

  /** All the pages that `call` gives, from one offset after another, until one is not full. */
  takePages(call: number, argument = 0): Uint8Array<ArrayBuffer> {
    const pages = [];
    let offset = 0;
    for (let length = BYTES; length === BYTES; offset += length) {
      length = this.call(call, offset, argument);
      if (length > 0) pages.push(this.bytes.slice(0, length));
    }
    const all = new Uint8Array(offset);
    pages.forEach((page, number) => all.set(page, number * BYTES));
    return all;
  }

  /** A copy of the packet that the core wrote. Copies share slabs, since a buffer each is slow to make. */
  takePacket(length: number): Uint8Array<ArrayBuffer> {
    if (slabUsed + length > slab.byteLength) {
      slab = new ArrayBuffer(Math.max(SLAB, length));
      slabUsed = 0;
    }
    const packet = new Uint8Array(slab, slabUsed, length);
    slabUsed += length;
    if (length > 160) packet.set(this.bytes.subarray(0, length));
    else for (let at = 0; at < length; at++) packet[at] = this.bytes[at];
    return packet;
  }

  /** The same view is usually wanted every frame, and is dear to make. */
  firstNumbers(length: number): Float64Array {
    return this.#first?.length === length
      ? this.#first
      : (this.#first = this.numbers.subarray(0, length));
  }

  text(length: number): string {
    return decoder.decode(this.bytes.subarray(0, length));
  }

  /** The object that a call gave, whose text has that length. */
  object<T>(length: number): T {
    return this.objects<T>(length)[0];
  }

  /** The same for several objects. Each has the same properties. */
  objects<T>(length: number): T[] {
    const objects: Record<string, unknown>[] = [];
    this.text(length)
      .split("\0")
      .slice(0, -1)
      .forEach((property, at) => {
        const end = property.indexOf("=");
        const name = camelCase(property.slice(1, end));
        if (at === 0 || Object.hasOwn(objects.at(-1)!, name)) objects.push({});
        objects.at(-1)![name] = SORTS[property[0]](
          this.numbers[at],
          property.slice(end + 1),
        );
      });
    return objects as T[];
  }

  /** Puts text where the core reads it, and returns its length. */
  giveText(text: string): number {
    return encoder.encodeInto(text, this.bytes).written;
  }
}

export const wordsAt = (
  buffer: ArrayBuffer,
  offset: number,
  length: number,
): Words => ({
  i32: new Int32Array(buffer, offset, length),
  f32: new Float32Array(buffer, offset, length),
});

export const orUndefined = (result: number): number | undefined =>
  result === NONE ? undefined : result;
