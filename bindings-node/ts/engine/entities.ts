// Entities as objects whose fields read and write the engine's tables in place, with no call into it.
// Each access first checks that the entity is still in its slot, so a handle never dangles.
import { finite } from "../core/checks.js";
import { AXES, type Codec, type RecordCodec } from "../schema/codec.js";
import type { MotionState } from "../schema/fields.js";
import type { Words } from "../core/instance.js";
import { Part } from "./nested.js";
import { INSPECT, motionView, strict } from "./views.js";

export const UNKNOWN = -1;
const NEVER = -2;

/** The world's table of all entities, or the drawn one. */
export interface Tables {
  words: Words;
  /** `step` numbers for each slot. The first is the entity's id; the last, under `aliveMask`, says that it lives. */
  marks: Int32Array;
  step: number;
  aliveMask: number;
  /** While this stays the same, no entity comes, goes or changes its role. `UNKNOWN` makes no such promise. */
  stamp: number;
  wasWritten: boolean;
  /** The slot of an entity that is not where it was. Throws if it is gone. */
  find(id: number, kind: string): number;
  /** Throws unless the entity in that slot may be written. */
  requireWritable(slot: number, id: number, kind: string): void;
}

/** Where one entity is. Every view of its fields shares this. */
export class Handle {
  readonly #tables: Tables;
  #index = 0;
  /** Kept signed, as in the table. */
  #id = 0;
  /** The stamps at which it was last found, and found writable. They keep an access small enough for V8 to inline. */
  #found = NEVER;
  #writable = NEVER;

  constructor(
    readonly table: Table,
    index: number,
  ) {
    this.#tables = table.tables;
    this.moveTo(table.firstSlot + index);
  }

  get id(): number {
    return this.#id >>> 0;
  }

  /** Its index within the kind. */
  index(): number {
    if (this.#found !== this.#tables.stamp) this.#find();
    return this.#index;
  }

  indexToWrite(): number {
    if (this.#writable !== this.#tables.stamp) this.#findWritable();
    this.#tables.wasWritten = true;
    return this.#index;
  }

  /** Follows a predicted spawn to the slot and the id that the server gave it. */
  moveTo(slot: number): void {
    this.#id = this.#tables.marks[slot * this.#tables.step];
    this.#index = slot - this.table.firstSlot;
  }

  #find(): void {
    const { marks, step, aliveMask, stamp } = this.#tables;
    const mark = (this.table.firstSlot + this.#index) * step;
    if (marks[mark] !== this.#id || (marks[mark + step - 1] & aliveMask) === 0)
      this.moveTo(this.#tables.find(this.id, this.table.record.name));
    this.#found = stamp === UNKNOWN ? NEVER : stamp;
  }

  #findWritable(): void {
    this.#find();
    this.#tables.requireWritable(
      this.table.firstSlot + this.#index,
      this.#id,
      this.table.record.name,
    );
    this.#writable = this.#found;
  }
}

class VectorView {
  readonly #handle: Handle;
  readonly #floats: Float32Array;
  readonly #at: number = 0;
  readonly #stride: number = 0;
  readonly #name: string;

  // Own properties, so that `{ ...ship.pos }` and JSON see them.
  static readonly #axes: PropertyDescriptor[] = AXES.map((_, axis) => ({
    enumerable: true,
    get(this: VectorView): number {
      return this.#floats[
        this.#at + axis * this.#stride + this.#handle.index()
      ];
    },
    set(this: VectorView, value: unknown): void {
      this.#floats[
        this.#at + axis * this.#stride + this.#handle.indexToWrite()
      ] = finite(this.#name, value);
    },
  }));

  static {
    Object.setPrototypeOf(
      this.prototype,
      strict((view) => (view as VectorView).#name),
    );
  }

  constructor(handle: Handle, at: number, { name, cells }: Codec) {
    this.#handle = handle;
    this.#floats = handle.table.words.f32;
    this.#at = at;
    this.#stride = handle.table.slots;
    this.#name = name;
    for (let axis = 0; axis < cells; axis++)
      Object.defineProperty(this, AXES[axis], VectorView.#axes[axis]);
  }

  [INSPECT](): object {
    return { ...this };
  }
}

/** A view through which the parts of a field can be changed one by one, if it has such parts. */
function liveView(
  handle: Handle,
  at: number,
  codec: Codec,
): object | undefined {
  const { slots, words } = handle.table;
  const reader = (of: Codec, from: number) => (): unknown =>
    of.read(words, from + handle.index(), slots);
  const writer =
    (of: Codec, from: number) =>
    (value: unknown): void =>
      of.write(words, from + handle.indexToWrite(), slots, value);
  if (codec.type === "vec2" || codec.type === "vec3" || codec.type === "quat")
    return new VectorView(handle, at, codec);
  if (codec.type === "rootMotion")
    return motionView(
      reader(codec, at) as () => MotionState,
      writer(codec, at),
    );
  if (!codec.element) return undefined;
  const list: unknown[] = [];
  for (let cell = 0; cell < codec.cells; cell += codec.element.cells) {
    const from = at + cell * slots;
    const view = liveView(handle, from, codec.element);
    const get = view ? (): object => view : reader(codec.element, from);
    Object.defineProperty(list, list.length, {
      enumerable: true,
      get,
      set: writer(codec.element, from),
    });
  }
  return Object.preventExtensions(
    Object.defineProperty(list, INSPECT, { value: () => [...list] }),
  );
}

function partOf(handle: Handle, number: number): Part {
  const { words, starts, codecs, slots } = handle.table;
  return new Part(codecs[number], {
    words,
    stride: slots,
    start: (isWrite) =>
      starts[number] + (isWrite ? handle.indexToWrite() : handle.index()),
  });
}

/** How a field's property works: on a float, on a copy of its value, through a view of its parts, or through a `Part`. */
type Sort = "float" | "value" | "view" | "nested";

function sortOf({ type, isNested, numbers, cells }: Codec): Sort {
  if (isNested) return "nested";
  if (/^(vec2|vec3|quat|rootMotion|array)$/.test(type)) return "view";
  return numbers === "f32" && cells === 1 ? "float" : "value";
}

let handleOf: (entity: object) => Handle;
let fieldProperty: (number: number, sort: Sort) => PropertyDescriptor;

export class EntityView {
  readonly #handle: Handle;
  readonly #views: (object | undefined)[];

  static readonly #id: PropertyDescriptor = {
    enumerable: true,
    get(this: EntityView): number {
      return this.#handle.id;
    },
  };

  static {
    Object.setPrototypeOf(
      this.prototype,
      strict((entity) => handleOf(entity).table.record.name),
    );
    handleOf = (entity) => (entity as EntityView).#handle;
    fieldProperty = (number, sort) => {
      function set(this: EntityView, value: unknown): void {
        const { words, starts, codecs, slots } = this.#handle.table;
        codecs[number].write(
          words,
          starts[number] + this.#handle.indexToWrite(),
          slots,
          value,
        );
      }
      const accessors: Record<Sort, PropertyDescriptor & ThisType<EntityView>> =
        {
          float: {
            get() {
              const { words, starts } = this.#handle.table;
              return words.f32[starts[number] + this.#handle.index()];
            },
            set(value) {
              const { words, starts, codecs } = this.#handle.table;
              words.f32[starts[number] + this.#handle.indexToWrite()] = finite(
                codecs[number].name,
                value,
              );
            },
          },
          value: {
            get() {
              const { words, starts, codecs, slots } = this.#handle.table;
              return codecs[number].read(
                words,
                starts[number] + this.#handle.index(),
                slots,
              );
            },
            set,
          },
          view: {
            get() {
              return this.#views[number] ?? this.#makeView(number);
            },
            set,
          },
          nested: {
            get() {
              return this.#part(number).get();
            },
            set(value) {
              this.#part(number).set(value);
            },
          },
        };
      return { enumerable: true, ...accessors[sort] };
    };
  }

  constructor(handle: Handle, properties: PropertyDescriptorMap) {
    this.#handle = handle;
    this.#views = handle.table.codecs.map(() => undefined);
    Object.defineProperty(this, "id", EntityView.#id);
    Object.defineProperties(this, properties);
  }

  #makeView(number: number): object | undefined {
    const { starts, codecs } = this.#handle.table;
    return (this.#views[number] = liveView(
      this.#handle,
      starts[number],
      codecs[number],
    ));
  }

  #part(number: number): Part {
    return (this.#views[number] ??= partOf(this.#handle, number)) as Part;
  }

  [INSPECT](): object {
    return this.#handle.table.holds(this.#handle.id)
      ? { ...this }
      : { id: this.#handle.id, gone: true };
  }
}

export const moveEntity = (entity: object, slot: number): void =>
  handleOf(entity).moveTo(slot);

interface Shape {
  View: typeof EntityView;
  properties: PropertyDescriptorMap;
}

const shapes = new Map<string, Shape>();

/** Kinds with the same fields share a class, in every match, so that the game's loops meet one shape of object and stay fast. */
function shapeOf({ fields }: RecordCodec): Shape {
  const sorts = Array.from(
    fields,
    ([name, { codec }]) => [name, sortOf(codec)] as const,
  );
  const key = JSON.stringify(sorts);
  const shape = shapes.get(key) ?? {
    View: class extends EntityView {},
    properties: Object.fromEntries(
      sorts.map(([name, sort], number) => [name, fieldProperty(number, sort)]),
    ),
  };
  shapes.set(key, shape);
  return shape;
}

/** One kind's part of the tables. */
export class Table {
  readonly words: Words;
  /** For each field, its codec and its first word. */
  readonly codecs: Codec[];
  readonly starts: number[];
  readonly #shape: Shape;

  constructor(
    readonly tables: Tables,
    readonly record: RecordCodec,
    readonly firstSlot: number,
    readonly slots: number,
    readonly firstWord: number,
  ) {
    this.words = tables.words;
    this.codecs = Array.from(record.fields.values(), ({ codec }) => codec);
    this.starts = Array.from(
      record.fields.values(),
      ({ cell }) => firstWord + cell * slots,
    );
    this.#shape = shapeOf(record);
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
    return new this.#shape.View(
      new Handle(this, index),
      this.#shape.properties,
    );
  }
}
