// Records, lists and optionals in an entity, as objects and arrays that are changed in place.
//
// An item's view keeps to its item, as a plain object would: it follows when the list's methods move it, and keeps a
// copy once they remove it. What a snapshot or a rollback does to a list it cannot see, so then it keeps to its index.
import { finite, whole, wrong } from "../core/checks.js";
import {
  AXES,
  itemsOf,
  overfull,
  type Codec,
  type Members,
} from "../schema/codec.js";
import type { MotionState } from "../schema/fields.js";
import { wordsAt, type Words } from "../core/instance.js";
import { INSPECT, motionView, strict } from "./views.js";

/** Cells that lie `stride` apart. */
export interface Cells {
  readonly words: Words;
  readonly stride: number;
  /** Where the first is. It throws if they are gone, or may not be written. */
  start(isWrite: boolean): number;
}

function ownCells(initial: Int32Array): Cells {
  return {
    words: wordsAt(initial.slice().buffer, 0, initial.length),
    stride: 1,
    start: () => 0,
  };
}

function copyCells(
  from: Cells,
  fromCell: number,
  to: Cells,
  toCell: number,
  count: number,
): void {
  const source = from.start(false) + fromCell * from.stride;
  const target = to.start(true) + toCell * to.stride;
  const isBackwards = from === to && toCell > fromCell;
  for (let done = 0; done < count; done++) {
    const cell = isBackwards ? count - 1 - done : done;
    to.words.i32[target + cell * to.stride] =
      from.words.i32[source + cell * from.stride];
  }
}

/** A value on its own, so that it is whole before anything changes, even if it is a view of what it replaces. */
function encode(codec: Codec, value: unknown): Cells {
  const cells = ownCells(codec.blank);
  codec.write(cells.words, 0, 1, value);
  return cells;
}

const parts = new WeakMap<object, Part>();

/** One value, `cell` cells into another or into an entity. */
export class Part implements Cells {
  #view: object | undefined;
  /** The items that have been asked for, by index. */
  readonly #items: (Part | undefined)[] = [];
  #outer: Cells;
  #cell: number;
  /** It was removed from its list. */
  #isLoose = false;

  constructor(
    readonly codec: Codec,
    outer: Cells,
    cell = 0,
  ) {
    this.#outer = outer;
    this.#cell = cell;
  }

  get words(): Words {
    return this.#outer.words;
  }

  get stride(): number {
    return this.#outer.stride;
  }

  start(isWrite: boolean): number {
    return this.#outer.start(isWrite) + this.#cell * this.stride;
  }

  get(): unknown {
    const { type } = this.codec;
    if (type === "optional") return this.length > 0 ? this.item(0).get() : null;
    if (!/^(record|list|array|vec2|vec3|quat|rootMotion)$/.test(type))
      return this.#read();
    if (!this.#view) parts.set((this.#view = this.#makeView()), this);
    return this.#view;
  }

  set(value: unknown): void {
    if (this.codec.element)
      this.splice(0, this.length, Array.from(itemsOf(this.codec, value)));
    else copyCells(encode(this.codec, value), 0, this, 0, this.codec.cells);
  }

  get length(): number {
    return this.codec.type === "array"
      ? this.codec.capacity!
      : this.words.i32[this.start(false)];
  }

  item(index: number): Part {
    return (this.#items[index] ??= new Part(
      this.codec.element!,
      this,
      this.#cellOf(index),
    ));
  }

  /** Puts `values` in place of `count` items from `first` on. */
  splice(first: number, count: number, values: readonly unknown[]): void {
    const { length, codec } = this;
    const element = codec.element!;
    const newLength = length - count + values.length;
    if (codec.type === "array" && newLength !== length)
      throw wrong(`the length of ${codec.name}`, `${length}`, newLength);
    if (newLength > codec.capacity!) throw overfull(codec, newLength);
    const encoded = values.map((value) => encode(element, value));
    const at = this.start(true);

    this.#items.length = length;
    for (const item of this.#items.splice(
      first,
      count,
      ...Array<undefined>(values.length),
    ))
      if (item) item.#loosen();
    copyCells(
      this,
      this.#cellOf(first + count),
      this,
      this.#cellOf(first + values.length),
      (length - first - count) * element.cells,
    );
    encoded.forEach((cells, nth) => {
      copyCells(cells, 0, this, this.#cellOf(first + nth), element.cells);
      const item = parts.get(values[nth] as object);
      if (!item || !item.#isLoose || item.codec !== element) return;
      item.#outer = this;
      item.#isLoose = false;
      this.#items[first + nth] = item;
    });
    this.#items.forEach(
      (item, index) => item && (item.#cell = this.#cellOf(index)),
    );
    if (codec.type !== "array") this.words.i32[at] = newLength;
  }

  #cellOf(index: number): number {
    return (
      (this.codec.type === "array" ? 0 : 1) + index * this.codec.element!.cells
    );
  }

  #read(): unknown {
    return this.codec.read(this.words, this.start(false), this.stride);
  }

  #loosen(): void {
    const copy = ownCells(this.codec.blank);
    copyCells(this, 0, copy, 0, this.codec.cells);
    this.#outer = copy;
    this.#cell = 0;
    this.#isLoose = true;
  }

  #makeView(): object {
    const { codec } = this;
    if (codec.element) return listView(this);
    if (codec.type === "rootMotion")
      return motionView(
        () => this.#read() as MotionState,
        (state) => this.set(state),
      );
    const view = Object.create(
      strict(() => codec.name),
      { [INSPECT]: { value: () => this.#read() } },
    );
    for (const [name, member] of codec.members ?? axesOf(codec)) {
      const part = new Part(member.codec, this, member.cell);
      Object.defineProperty(view, name, {
        enumerable: true,
        get: () => part.get(),
        set(value) {
          part.set(value);
        },
      });
    }
    return view;
  }
}

function axesOf({ name, cells }: Codec): Members {
  const codec: Codec = {
    name,
    type: "real",
    cells: 1,
    blank: new Int32Array(1),
    read: ({ f32 }, at) => f32[at],
    write: ({ f32 }, at, _, value) => void (f32[at] = finite(name, value)),
  };
  return new Map(
    AXES.slice(0, cells).map((axis, cell) => [axis, { cell, codec }]),
  );
}

const indexOf = (key: string | symbol): number =>
  typeof key === "string" && /^(0|[1-9]\d*)$/.test(key) ? Number(key) : NaN;

/** Array's own methods would change a list one index at a time, and could stop halfway. */
function changingMethods(
  part: Part,
  list: () => unknown[],
): Record<string, unknown> {
  const splice = (
    ...given: [start?: number, count?: number, ...values: unknown[]]
  ): unknown[] => {
    const [start = 0, count = given.length === 1 ? Infinity : 0, ...values] =
      given;
    const from = Math.trunc(start) || 0;
    const first =
      from < 0 ? Math.max(part.length + from, 0) : Math.min(from, part.length);
    const removed = list().slice(
      first,
      first + Math.max(0, Math.trunc(count) || 0),
    );
    part.splice(first, removed.length, values);
    return removed;
  };
  const reorders = (["sort", "reverse", "fill", "copyWithin"] as const).map(
    (name) => [
      name,
      (...given: unknown[]): unknown[] => {
        part.set(Reflect.apply(Array.prototype[name], [...list()], given));
        return list();
      },
    ],
  );
  return {
    splice,
    push: (...values: unknown[]) => (
      splice(Infinity, 0, ...values),
      part.length
    ),
    unshift: (...values: unknown[]) => (splice(0, 0, ...values), part.length),
    pop: () => splice(-1, 1)[0],
    shift: () => splice(0, 1)[0],
    ...Object.fromEntries(reorders),
  };
}

function listView(part: Part): unknown[] {
  const methods = changingMethods(part, () => view);
  const has = (key: string | symbol): boolean =>
    key === "length" || indexOf(key) < part.length;
  const own = (key: string | symbol): unknown =>
    key === "length" ? part.length : part.item(indexOf(key)).get();
  const view: unknown[] = new Proxy(
    Object.defineProperty([], INSPECT, {
      configurable: true,
      value: () => [...view],
    }),
    {
      get: (plain, key) =>
        has(key)
          ? own(key)
          : Object.hasOwn(methods, key)
            ? methods[key as string]
            : Reflect.get(plain, key),
      has: (plain, key) => has(key) || key in plain,
      ownKeys: () => [
        ...Array.from({ length: part.length }, (_, index) => String(index)),
        "length",
      ],
      getOwnPropertyDescriptor: (_, key) =>
        has(key)
          ? {
              value: own(key),
              writable: true,
              enumerable: key !== "length",
              configurable: key !== "length",
            }
          : undefined,
      set(_, key, value) {
        const {
          length,
          codec: { name },
        } = part;
        if (key === "length")
          part.splice(
            whole(`the length of ${name}`, value, 0, length),
            length - value,
            [],
          );
        else
          part.splice(
            whole(
              `an index of ${name}`,
              Number.isNaN(indexOf(key)) ? key : Number(key),
              0,
              length,
            ),
            Number(has(key)),
            [value],
          );
        return true;
      },
      deleteProperty(_, key) {
        throw wrong(
          `an item of ${part.codec.name}`,
          "removed with splice()",
          `delete [${String(key)}]`,
        );
      },
    },
  );
  return view;
}
