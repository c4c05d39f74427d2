// A client's drawn entities and its events, as objects.
import { stale, type Engine } from "./engine.js";
import { moveEntity, Table, type EntityView, type Tables } from "./entities.js";
import { ReadOnlyError } from "../core/errors.js";
import type { Drawn } from "../schema/fields.js";
import type { CAUSES, Disconnect, EventType } from "../core/generated.js";
import { calls, NONE, type Words } from "../core/instance.js";
import { takeMessage } from "./messages.js";
import type { Definition, Group, Kinds } from "../schema/schema.js";
import type { Named } from "./server.js";
import type { KindName, Place } from "./world.js";

/** One value in which a prediction was wrong. */
export type Misprediction = {
  predicted: number;
  actual: number;
  serverHadInput: boolean;
} & Place;

/** Checking `kind` narrows `entity`. */
type Subject<D extends Definition> = {
  [K in KindName<D>]: { kind: K; entity: Drawn<Kinds<D>[K]> };
}[KindName<D>];

/**
 * Something that happened in a client's update. They come in this order: connection and correction
 * news; tick by tick spawns, messages and effects, and despawns; `spawnsComplete`; `changed`; `disconnected`.
 */
export type ClientEvent<D extends Definition = Definition> =
  | { type: "connected"; player: number }
  | { type: "resynced" }
  /** Nothing has come from the server for `silentAfter`, and then something has again. */
  | { type: "silent" }
  | { type: "heardAgain" }
  /** The server's entity took over from a predicted spawn. The object is the same, and now has this `id`. */
  | { type: "confirmed"; id: number; predictedId: number }
  | ({
      type: "mispredicted";
      predicted: number;
      actual: number;
      serverHadInput: boolean;
    } & Place)
  | ({ type: "spawned" } & Subject<D>)
  | ({ type: "message"; tick: number } & Named<Group<D, "messages">>)
  /** A cancelled effect has the `id` that it was reported with. `entity` is an entity's id. */
  | ({
      type: "effect" | "effectCancelled";
      id: number;
      tick: number;
      entity: number | null;
    } & Named<Group<D, "effects">>)
  /** The entity is the object that was drawn. Only its `id` can still be read. */
  | ({ type: "despawned"; cause: (typeof CAUSES)[number] } & Subject<D>)
  | { type: "spawnsComplete" }
  /** The `path` leads to the smallest part of the field that holds all of the change, such as `bag[3].count`. */
  | ({ type: "changed"; field: string; path: string } & Subject<D>)
  | { type: "disconnected"; reason: Disconnect };

/** An event as the core gives it: with an entity's id as `subject`, and a message's or an effect's number as `record`. */
interface Given {
  type: EventType;
  subject?: number;
  record?: number;
  kind: string;
  id: number;
  predictedId: number;
}

interface Listing {
  indices: Uint32Array;
  entities: EntityView[];
}

export class DrawnEntities implements Tables {
  readonly words: Words;
  readonly marks: Int32Array;
  readonly step = 1;
  readonly aliveMask = -1;
  stamp = 0;
  wasWritten = false;
  readonly tables: Table[];
  readonly #engine: Engine;
  readonly #entities = new Map<number, EntityView>();
  #listings: (Listing | undefined)[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
    ({ words: this.words, marks: this.marks } = engine.drawn);
    this.tables = engine.tables.map(
      (table) =>
        new Table(
          this,
          table.record,
          table.firstSlot,
          table.slots,
          table.firstWord,
        ),
    );
  }

  find(id: number, kind: string): number {
    const slot = this.#slot(id);
    if (slot === NONE) throw stale(id, kind);
    return slot;
  }

  requireWritable(_slot: number, _id: number, kind: string): void {
    throw new ReadOnlyError(
      `a drawn ${kind} is read-only; change the world in the step instead`,
    );
  }

  list(kind: number): Listing {
    return (this.#listings[kind] ??= this.#scan(this.tables[kind]));
  }

  get(kind: number, id: number): EntityView | undefined {
    const table = this.tables[kind];
    const slot = this.#slot(id);
    return table.hasSlot(slot)
      ? this.#entity(table, slot - table.firstSlot)
      : undefined;
  }

  event(index: number): ClientEvent {
    const { instance, records } = this.#engine;
    const { subject, record, ...event } = instance.object<Given>(
      instance.call(calls.event, index),
    );
    if (record !== undefined)
      Object.assign(event, {
        name: records[record].name,
        values: takeMessage(instance, records[record], index),
      });
    if (
      event.type === "spawned" ||
      event.type === "despawned" ||
      event.type === "confirmed"
    )
      this.stamp = (this.stamp + 1) % 2 ** 30;
    if (event.type === "confirmed") this.#handOver(event.predictedId, event.id);
    if (subject !== undefined) {
      const kind = this.#engine.kind(event.kind);
      if (event.type === "spawned" || event.type === "despawned")
        this.#listings[kind] = undefined;
      Object.assign(event, {
        entity:
          event.type === "despawned"
            ? this.#forget(subject)
            : this.get(kind, subject),
      });
    }
    // This does not compile while the core has a sort of event that `ClientEvent` lacks.
    event.type satisfies ClientEvent<Required<Definition>>["type"];
    return event as ClientEvent;
  }

  #slot(id: number): number {
    return this.#engine.instance.call(calls.shown_slot, id);
  }

  #scan(table: Table): Listing {
    const indices = Uint32Array.from(
      { length: table.slots },
      (_, index) => index,
    ).filter((index) => table.idAt(index) !== 0);
    return {
      indices,
      entities: Array.from(indices, (index) => this.#entity(table, index)),
    };
  }

  #entity(table: Table, index: number): EntityView {
    const entity = this.#entities.get(table.idAt(index)) ?? table.view(index);
    this.#entities.set(table.idAt(index), entity);
    return entity;
  }

  #forget(id: number): object {
    const entity = this.#entities.get(id) ?? { id };
    if (this.#slot(id) === NONE) this.#entities.delete(id);
    return entity;
  }

  #handOver(predictedId: number, id: number): void {
    const entity = this.#entities.get(predictedId);
    const slot = this.#slot(id);
    this.#listings = [];
    if (!entity) return;
    this.#entities.delete(predictedId);
    this.#entities.set(id, entity);
    if (slot !== NONE) moveEntity(entity, slot);
  }
}
