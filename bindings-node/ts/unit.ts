// The one door to the core, the same for the napi and the wasm build. `src/io.rs` mirrors the layout.
import * as errors from './errors.js';

const NUMBERS = 16_384;
const ROW = 1024;
const BYTES = 131_072;
const IO_WORDS = NUMBERS + ROW / 2 + BYTES / 8;
const SLAB = 16_384;

/** In place of a result that is missing. */
export const NONE = -Infinity;

export type Call = (call: number, a: number, b: number, c: number) => number;

export interface Backend {
  name: 'native' | 'wasm';
  open(words: number): { call: Call; memory: { readonly buffer: ArrayBuffer; owner?: object } };
}

/** Cells, seen as integers and as floats. */
export interface Words {
  i32: Int32Array;
  f32: Float32Array;
}

type CallName =
  | 'build' | 'describe' | 'begin' | 'resume' | 'list' | 'slot' | 'require_writable' | 'spawn'
  | 'despawn' | 'teleport' | 'set_owner' | 'players' | 'input' | 'send' | 'effect' | 'rewound' | 'random'
  | 'set_focus' | 'set_radius' | 'take_finding' | 'server_receive' | 'server_poll' | 'server_times'
  | 'peer_player' | 'player_peer' | 'peer_left' | 'keep_seat' | 'kick' | 'server_close' | 'weigh' | 'server_stats'
  | 'player_stats' | 'set_input' | 'client_receive' | 'client_poll' | 'client_send' | 'event' | 'status'
  | 'client_times' | 'client_close' | 'reconnect' | 'shown_slot' | 'shown_owner' | 'confirmed' | 'set_draw'
  | 'set_entity_draw' | 'set_prediction' | 'set_smoothing' | 'client_stats' | 'make' | 'free' | 'invoke'
  | 'read_column' | 'write_column' | 'blend' | 'advance_motion' | 'make_token' | 'check_binding';

/** Each call's number, as the core lists them. */
export let calls: Readonly<Record<CallName, number>>;
/** The unit that the parts share. */
export let shared: Unit;
/** Which build of the core is in use. */
export let backend: Backend['name'];
let installed: Backend;

export function install(chosen: Backend): void {
  [installed, backend] = [chosen, chosen.name];
  shared = new Unit(0);
  const names = shared.text(shared.call(0)).split(/\s+/);
  calls = Object.fromEntries(names.map((name, number) => [name, number])) as typeof calls;
}

/** Loads a browser's build. The full one serves a client too, so it is never replaced by the lean one. */
export async function load(url: URL, isFull: boolean): Promise<void> {
  const response = await fetch(url);
  if (!response.ok) throw new errors.ForetickError(`could not load ${url}: ${response.status}`);
  // Not compiled as a stream, which would need the server to know wasm's content type.
  const module = await WebAssembly.compile(await response.arrayBuffer());
  if (isFull || !installed) install(wasmBackend(module));
}

export function wasmBackend(module: WebAssembly.Module): Backend {
  return {
    name: 'wasm',
    open(words) {
      const { open, call, memory } = new WebAssembly.Instance(module).exports as {
        open(words: number): number;
        call(unit: number, ...rest: Parameters<Call>): number;
        memory: WebAssembly.Memory;
      };
      const unit = open(words);
      return { call: (number, a, b, c) => call(unit, number, a, b, c), memory };
    },
  };
}

const ERRORS: Record<string, typeof errors.ForetickError> = {
  schema: errors.SchemaError,
  setting: errors.InvalidValueError,
  value: errors.InvalidValueError,
  tableFull: errors.TableFullError,
  queueFull: errors.QueueFullError,
  predictedTooLarge: errors.PredictedTooLargeError,
  staleEntity: errors.StaleEntityError,
  readOnly: errors.ReadOnlyError,
  refused: errors.RefusedError,
};

export const encoder = new TextEncoder();
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
let [slab, slabUsed] = [new ArrayBuffer(0), 0];

export class Unit {
  numbers!: Float64Array;
  row!: Words;
  bytes!: Uint8Array;
  indices!: Uint16Array;
  /** Returns NaN on an error, which `error` then gives. */
  readonly attempt: Call;
  readonly #memory: { readonly buffer: ArrayBuffer };
  readonly #offset: number;
  #first: Float64Array | undefined;

  /** With that many words of storage for an engine. */
  constructor(words: number) {
    ({ call: this.attempt, memory: this.#memory } = installed.open(IO_WORDS + words));
    this.#offset = this.attempt(1, 0, 0, 0);
    this.#map();
  }

  #map(): void {
    const row = this.#offset + 8 * NUMBERS;
    this.numbers = new Float64Array(this.#memory.buffer, this.#offset, NUMBERS);
    this.row = this.words(row, ROW);
    this.bytes = new Uint8Array(this.#memory.buffer, row + 4 * ROW, BYTES);
    this.indices = new Uint16Array(this.#memory.buffer, row + 4 * ROW, BYTES / 2);
  }

  call(call: number, a = 0, b = 0, c = 0): number {
    const result = this.attempt(call, a, b, c);
    // A wasm memory that grows detaches every view of it. Only building and the parts allocate.
    if (this.numbers.length === 0) this.#map();
    if (Number.isNaN(result)) throw this.error();
    return result;
  }

  error(): errors.ForetickError {
    const [, code, text] = /^(\w+) (.*)$/s.exec(this.text(this.numbers[0]))!;
    const isAboutApi = code === 'setting' || code === 'notAllowed';
    const message = isAboutApi ? text.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()) : text;
    return new (ERRORS[code] ?? errors.NotAllowedError)(message);
  }

  words(offset: number, length: number): Words {
    const { buffer } = this.#memory;
    return { i32: new Int32Array(buffer, offset, length), f32: new Float32Array(buffer, offset, length) };
  }

  give(numbers: readonly number[]): this {
    if (numbers.length > NUMBERS) throw new errors.InvalidValueError(`more than ${NUMBERS} numbers in one call`);
    this.numbers.set(numbers);
    return this;
  }

  /** Puts a packet where the core reads it. One beyond any limit is cut, and still refused as too long. */
  givePacket(packet: Uint8Array): number {
    this.bytes.set(packet.length > BYTES ? packet.subarray(0, BYTES) : packet);
    return Math.min(packet.length, BYTES);
  }

  /** A copy of the packet that the core wrote. Copies share slabs, since a buffer each is slow to make. */
  takePacket(length: number): Uint8Array<ArrayBuffer> {
    if (slabUsed + length > slab.byteLength) [slab, slabUsed] = [new ArrayBuffer(Math.max(SLAB, length)), 0];
    const packet = new Uint8Array(slab, slabUsed, length);
    slabUsed += length;
    if (length > 160) packet.set(this.bytes.subarray(0, length));
    else for (let at = 0; at < length; at++) packet[at] = this.bytes[at];
    return packet;
  }

  /** The same view is usually wanted every frame, and is dear to make. */
  firstNumbers(length: number): Float64Array {
    return this.#first?.length === length ? this.#first : (this.#first = this.numbers.subarray(0, length));
  }

  text(length: number): string {
    return decoder.decode(this.bytes.subarray(0, length));
  }

  /** The named numbers that a call gave. */
  figures<T>(namesLength: number): T {
    const names = this.text(namesLength).split(/\s+/);
    return Object.fromEntries(names.map((name, at) => [name, orUndefined(this.numbers[at])])) as T;
  }
}

export const orUndefined = (result: number): number | undefined => (result === NONE ? undefined : result);
