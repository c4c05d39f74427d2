// Entities as objects whose fields read and write the engine's tables in place, with no call into it.
// Each access first checks that the entity is still in its slot, so a handle never dangles.
import { finite, unknownName } from './checks.js';
import { AXES, axesOf, givenMotion, vectorOf, type Codec, type RecordCodec } from './codec.js';
import type { Curve, MotionState, Vec3 } from './fields.js';
import { calls, shared, type Words } from './instance.js';

/** The world's table of all entities, or the drawn one. */
export interface Tables {
  words: Words;
  /** `step` numbers for each slot. The first is the entity's id; the last, under `aliveMask`, says that it lives. */
  marks: Int32Array;
  step: number;
  aliveMask: number;
  /** The slot of an entity that is not where it was. Throws if it is gone. */
  find(id: number, kind: string): number;
  /** Throws unless the entity in that slot may be written, and notes that it was. */
  beforeWrite(slot: number, id: number, kind: string): void;
}

/** What libraries ask of any object, and so is no mistaken field. */
const PROBES = /^(then|toJSON|inspect|nodeType|tagName|asymmetricMatch|href|length|[$_@].*)$/;

/** The end of a prototype chain that turns a mistaken name into an error, at no cost to a right one. */
function strict(owner: (object: object) => string): object {
  const fail = (name: string, object: object): never => {
    throw unknownName(owner(object), 'field', name, Object.keys(object));
  };
  return new Proxy({}, {
    get: (plain, name, object) => (typeof name === 'symbol' || name in plain || PROBES.test(name) ? Reflect.get(plain, name, object) : fail(name, object)),
    set: (plain, name, value, object) => (typeof name === 'symbol' ? Reflect.set(plain, name, value, object) : fail(name, object)),
  });
}

const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** Where one entity is. Every view of its fields shares this. */
export class Handle {
  /** Kept signed, as in the table. */
  #id: number;
  #index: number;
  #mark: number;
  readonly #marks: Int32Array;
  readonly #last: number;
  readonly #aliveMask: number;

  constructor(readonly table: Table, index: number) {
    const { marks, step, aliveMask } = table.tables;
    this.#marks = marks;
    this.#last = step - 1;
    this.#aliveMask = aliveMask;
    this.#index = index;
    this.#mark = (table.firstSlot + index) * step;
    this.#id = marks[this.#mark];
  }

  get id(): number {
    return this.#id >>> 0;
  }

  /** Its index within the kind. */
  index(): number {
    const isThere = this.#marks[this.#mark] === this.#id && (this.#marks[this.#mark + this.#last] & this.#aliveMask) !== 0;
    return isThere ? this.#index : this.moveTo(this.table.tables.find(this.id, this.table.record.name));
  }

  indexToWrite(): number {
    const index = this.index();
    this.table.tables.beforeWrite(this.table.firstSlot + index, this.#id, this.table.record.name);
    return index;
  }

  /** Follows a predicted spawn to the slot and the id that the server gave it. */
  moveTo(slot: number): number {
    this.#mark = slot * (this.#last + 1);
    this.#id = this.#marks[this.#mark];
    return (this.#index = slot - this.table.firstSlot);
  }
}

class VectorView {
  readonly #handle: Handle;
  readonly #floats: Float32Array;
  readonly #at: number;
  readonly #stride: number;
  readonly #name: string;

  // Own properties, so that `{ ...ship.pos }` and JSON see them.
  static readonly #axes: PropertyDescriptor[] = AXES.map((_, axis) => ({
    enumerable: true,
    get(this: VectorView): number {
      return this.#floats[this.#at + axis * this.#stride + this.#handle.index()];
    },
    set(this: VectorView, value: unknown): void {
      this.#floats[this.#at + axis * this.#stride + this.#handle.indexToWrite()] = finite(this.#name, value);
    },
  }));

  static {
    Object.setPrototypeOf(this.prototype, strict((view) => (view as VectorView).#name));
  }

  constructor(handle: Handle, at: number, { name, cells }: Codec) {
    this.#handle = handle;
    this.#floats = handle.table.tables.words.f32;
    this.#at = at;
    this.#stride = handle.table.slots;
    this.#name = name;
    for (let axis = 0; axis < cells; axis++) Object.defineProperty(this, AXES[axis], VectorView.#axes[axis]);
  }

  [INSPECT](): object {
    return { ...this };
  }
}

const STOPPED: MotionState = { curve: null, ticks: 0, heading: 0, scale: 0 };

function motionView(get: () => MotionState, set: (state: MotionState) => void): object {
  const methods = {
    start: (curve: number, heading = 0, scale = 1) => set({ curve, ticks: 0, heading, scale }),
    stop: () => set(STOPPED),
    advance(curves: readonly Curve[], dt: number): Vec3 {
      const state = get();
      if (state.curve === null) return { x: 0, y: 0, z: 0 };
      const { duration, points } = curves[state.curve] ?? { duration: 0, points: [] };
      const axes = points.flatMap((point) => ('z' in point || 2 in point ? axesOf('a point', point, 3) : [...axesOf('a point', point, 2), 0]));
      shared.give([0, state.ticks, state.heading, state.scale, ...axes]);
      shared.call(calls.advance_motion, finite('dt', dt), finite('duration', duration), points.length);
      const moved = vectorOf(shared.numbers, 4, 1, 3) as Vec3;
      const { curve, ticks } = givenMotion();
      set(curve === null ? STOPPED : { ...state, ticks });
      return moved;
    },
  };
  const fields = (Object.keys(STOPPED) as (keyof MotionState)[]).map((name) => [name, { enumerable: true, get: () => get()[name] }]);
  return Object.create(methods, Object.fromEntries(fields));
}

/** A view through which the parts of a field can be changed one by one, if it has such parts. */
function liveView(handle: Handle, at: number, codec: Codec): object | undefined {
  const { slots, tables: { words } } = handle.table;
  const reader = (of: Codec, from: number) => (): unknown => of.read(words, from + handle.index(), slots);
  const writer = (of: Codec, from: number) => (value: unknown): void => of.write(words, from + handle.indexToWrite(), slots, value);
  if (codec.type === 'vec2' || codec.type === 'vec3' || codec.type === 'quat') return new VectorView(handle, at, codec);
  if (codec.type === 'rootMotion') return motionView(reader(codec, at) as () => MotionState, writer(codec, at));
  if (!codec.element) return undefined;
  const list: unknown[] = [];
  for (let cell = 0; cell < codec.cells; cell += codec.element.cells) {
    const from = at + cell * slots;
    const view = liveView(handle, from, codec.element);
    const get = view ? (): object => view : reader(codec.element, from);
    Object.defineProperty(list, list.length, { enumerable: true, get, set: writer(codec.element, from) });
  }
  return Object.preventExtensions(Object.defineProperty(list, INSPECT, { value: () => [...list] }));
}

let handleOf: (entity: object) => Handle;
let fieldProperty: (table: Table, number: number, cell: number, codec: Codec) => PropertyDescriptor;

export class EntityView {
  readonly #handle: Handle;
  readonly #views: (object | undefined)[] = [];

  static readonly #id: PropertyDescriptor = {
    enumerable: true,
    get(this: EntityView): number {
      return this.#handle.id;
    },
  };

  static {
    Object.setPrototypeOf(this.prototype, strict((entity) => handleOf(entity).table.record.name));
    handleOf = (entity) => (entity as EntityView).#handle;
    fieldProperty = ({ tables: { words }, firstWord, slots }, number, cell, codec) => {
      const at = firstWord + cell * slots;
      const hasParts = codec.cells > 1 ? codec.type !== 'text' && codec.type !== 'bytes' : codec.type === 'array';
      return {
        enumerable: true,
        get: hasParts
          ? function (this: EntityView): unknown { return (this.#views[number] ??= liveView(this.#handle, at, codec)); }
          : function (this: EntityView): unknown { return codec.read(words, at + this.#handle.index(), slots); },
        set(this: EntityView, value: unknown): void {
          codec.write(words, at + this.#handle.indexToWrite(), slots, value);
        },
      };
    };
  }

  constructor(handle: Handle) {
    this.#handle = handle;
    Object.defineProperty(this, 'id', EntityView.#id);
    Object.defineProperties(this, handle.table.properties);
  }

  [INSPECT](): object {
    return this.#handle.table.holds(this.#handle.id) ? { ...this } : { id: this.#handle.id, gone: true };
  }
}

export const moveEntity = (entity: object, slot: number): number => handleOf(entity).moveTo(slot);

/** One kind's part of the tables. */
export class Table {
  readonly properties: PropertyDescriptorMap = {};
  // A class of its own keeps this kind's objects in one fast shape.
  readonly #View = class extends EntityView {};

  constructor(
    readonly tables: Tables,
    readonly record: RecordCodec,
    readonly firstSlot: number,
    readonly slots: number,
    readonly firstWord: number,
  ) {
    [...record.fields].forEach(([name, { cell, codec }], number) => (this.properties[name] = fieldProperty(this, number, cell, codec)));
  }

  idAt(index: number): number {
    return this.tables.marks[(this.firstSlot + index) * this.tables.step] >>> 0;
  }

  hasSlot(slot: number): boolean {
    return slot >= this.firstSlot && slot < this.firstSlot + this.slots;
  }

  holds(id: number): boolean {
    try {
      return this.hasSlot(this.tables.find(id, this.record.name));
    } catch {
      return false;
    }
  }

  view(index: number): EntityView {
    return new this.#View(new Handle(this, index));
  }
}
