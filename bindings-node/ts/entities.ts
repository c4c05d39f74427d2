// Entities as objects whose fields read and write the engine's tables in place, with no call into it.
// Each access first checks that the entity is still in its slot, so a handle never dangles.
import { finite } from './checks.js';
import { AXES, type Codec, type RecordCodec } from './codec.js';
import type { MotionState } from './fields.js';
import type { Words } from './instance.js';
import { Part } from './nested.js';
import { INSPECT, motionView, strict } from './views.js';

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
      if (codec.isNested) {
        const partOf = (entity: EntityView): Part => (entity.#views[number] ??= new Part(codec, {
          words,
          stride: slots,
          start: (isWrite) => at + (isWrite ? entity.#handle.indexToWrite() : entity.#handle.index()),
        })) as Part;
        return {
          enumerable: true,
          get(this: EntityView): unknown { return partOf(this).get(); },
          set(this: EntityView, value: unknown): void { partOf(this).set(value); },
        };
      }
      const hasParts = /^(vec2|vec3|quat|rootMotion|array)$/.test(codec.type);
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
