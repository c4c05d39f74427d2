// A client's drawn entities and its events, as objects.
import type { Disconnect, Engine } from './engine.js';
import { REASONS, stale } from './engine.js';
import { moveEntity, Table, type EntityView, type Tables } from './entities.js';
import { ReadOnlyError } from './errors.js';
import type { Drawn } from './fields.js';
import type { Definition, Group, Kinds } from './schema.js';
import type { Named } from './server.js';
import { calls, NONE } from './unit.js';
import { readPlace, type KindName, type Place } from './world.js';

const CAUSES = ['died', 'leftView', 'refused'] as const;

/** Checking `kind` narrows `entity`. */
type Subject<D extends Definition> = { [K in KindName<D>]: { kind: K; entity: Drawn<Kinds<D>[K]> } }[KindName<D>];

/**
 * Something that happened in a client's update. They come in this order: connection and correction
 * news; tick by tick spawns, messages and effects, and despawns; `spawnsComplete`; `changed`; `disconnected`.
 */
export type ClientEvent<D extends Definition = Definition> =
  | { type: 'connected'; player: number }
  | { type: 'resynced' }
  /** The server's entity took over from a predicted spawn. The object is the same, and now has this `id`. */
  | { type: 'confirmed'; id: number; predictedId: number }
  | ({ type: 'mispredicted'; predicted: number; actual: number; serverHadInput: boolean } & Place)
  | ({ type: 'spawned' } & Subject<D>)
  | ({ type: 'message'; tick: number } & Named<Group<D, 'messages'>>)
  /** A cancelled effect has the `id` that it was reported with. `entity` is an entity's id. */
  | ({ type: 'effect' | 'effectCancelled'; id: number; tick: number; entity: number | null } & Named<Group<D, 'effects'>>)
  /** The entity is the object that was drawn. Only its `id` can still be read. */
  | ({ type: 'despawned'; cause: (typeof CAUSES)[number] } & Subject<D>)
  | { type: 'spawnsComplete' }
  | ({ type: 'changed'; field: string } & Subject<D>)
  | { type: 'disconnected'; reason: Disconnect };

interface Listing { indices: Uint16Array; entities: EntityView[] }

export class Picture {
  readonly tables: Table[];
  readonly #engine: Engine;
  readonly #entities = new Map<number, EntityView>();
  #listings: (Listing | undefined)[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
    const tables: Tables = {
      ...engine.picture,
      step: 1,
      aliveMask: -1,
      find: (id, kind) => {
        const slot = this.#slot(id);
        if (slot === NONE) throw stale(id, kind);
        return slot;
      },
      beforeWrite(_slot, _id, kind) {
        throw new ReadOnlyError(`a drawn ${kind} is read-only; change the world in the step instead`);
      },
    };
    this.tables = engine.tables.map((table) => new Table(tables, table.record, table.firstSlot, table.slots, table.firstWord));
  }

  list(kind: number): Listing {
    return (this.#listings[kind] ??= this.#scan(this.tables[kind]));
  }

  get(kind: number, id: number): EntityView | undefined {
    const [table, slot] = [this.tables[kind], this.#slot(id)];
    return table.hasSlot(slot) ? this.#entity(table, slot - table.firstSlot) : undefined;
  }

  event(index: number): object | undefined {
    const engine = this.#engine;
    const namesLength = engine.unit.call(calls.event, index);
    if (namesLength === NONE) return undefined;
    const [type, id, detail, tick, a, b, hadInput] = engine.unit.numbers.subarray(0, 7);
    const [kind, field] = engine.unit.text(namesLength).split('\0');
    const note = (): object => ({ tick, name: engine.records[a].name, values: engine.records[a].read(engine.unit.row) });
    switch (type) {
      case 0:
        return { type: 'connected', player: id };
      case 1:
        return { type: 'resynced' };
      case 2:
        this.#handOver(detail, id);
        return { type: 'confirmed', id, predictedId: detail };
      case 3:
        return { type: 'mispredicted', ...readPlace(engine, namesLength), predicted: a, actual: b, serverHadInput: hadInput !== 0 };
      case 4:
        this.#listings[engine.kind(kind)] = undefined;
        return { type: 'spawned', kind, entity: this.get(engine.kind(kind), id) };
      case 5:
        return { type: 'message', ...note() };
      case 6:
      case 7:
        return { type: type === 6 ? 'effect' : 'effectCancelled', id: detail, entity: id || null, ...note() };
      case 8:
        this.#listings[engine.kind(kind)] = undefined;
        return { type: 'despawned', kind, entity: this.#forget(id), cause: CAUSES[detail] };
      case 9:
        return { type: 'spawnsComplete' };
      case 10:
        return { type: 'changed', kind, entity: this.get(engine.kind(kind), id), field };
      default:
        return { type: 'disconnected', reason: REASONS[id] };
    }
  }

  #slot(id: number): number {
    return this.#engine.unit.call(calls.shown_slot, id);
  }

  #scan(table: Table): Listing {
    const indices = Uint16Array.from({ length: table.slots }, (_, index) => index).filter((index) => table.idAt(index) !== 0);
    return { indices, entities: Array.from(indices, (index) => this.#entity(table, index)) };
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
    const [entity, slot] = [this.#entities.get(predictedId), this.#slot(id)];
    this.#listings = [];
    if (!entity) return;
    this.#entities.delete(predictedId);
    this.#entities.set(id, entity);
    if (slot !== NONE) moveEntity(entity, slot);
  }
}
