//! The tables, for a binding to read and write in place.

use super::records::record;
use crate::ids::SlotNumber;
use crate::storage::Buf;
use crate::{Client, Entity, Error, World};

/// Where a kind lives in the tables: cell `c` of its entity `i` is at `first_word + c * slots + i`.
/// An entity's cell 0 is the engine's own.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "described above")]
pub struct Columns {
    pub first_slot: usize,
    pub slots: usize,
    pub first_word: usize,
    pub cells: usize,
}

/// Which entities of a kind to list.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Which {
    /// As [`World::all`].
    All,
    /// As [`World::each`].
    Stepped,
    /// As [`World::controlled`].
    Controlled,
}

/// A record's place in the tables.
pub fn columns(world: &World, number: usize) -> Result<Columns, Error> {
    let pool = record(world, number)?.table;
    Ok(Columns {
        first_slot: pool.slot(0).get(),
        slots: pool.len(),
        first_word: pool.word(0, 0),
        cells: pool.cells(),
    })
}

/// The world's words.
pub fn words<'w>(world: &'w World) -> &'w [i32] {
    world.table.words()
}

/// The world's words, to write. They are checked and rounded when the work at hand ends.
pub fn words_mut<'w>(world: &'w mut World) -> &'w mut [i32] {
    world.table.words_mut()
}

/// How many numbers each of the [`slots`] has.
pub const SLOT_WORDS: usize = size_of::<crate::world::Slot>() / 4;

/// For each slot: the handle; two spares; the owner plus one, with the kind from bit 16
/// and the [`Role`](crate::Role) from bit 24; and in bit 0, whether it lives.
pub fn slots<'w>(world: &'w World) -> &'w [u32] {
    bytemuck::cast_slice(world.table.slots())
}

/// The drawn words, laid out like the world's, and the handle shown in each slot or zero.
pub fn drawn<'c>(client: &'c mut Client) -> (&'c [i32], &'c [u32]) {
    let (words, ids) = client.shared();
    (words, bytemuck::cast_slice(ids))
}

/// Has a table live in `memory`. The first time, its contents move there.
fn lend<'a, T: bytemuck::Pod>(table: &mut Buf<'a, T>, memory: &'a mut [i32]) {
    let memory = bytemuck::cast_slice_mut(memory);
    if !table.is_empty() {
        memory.copy_from_slice(table);
    }
    *table = Buf::Borrowed(memory);
}

/// Has the world keep its [`words`] and [`slots`] in memory that another language sees too.
///
/// While that language runs, Rust may hold no reference to the memory. So a binding lends it for
/// each call, and [`take_back`] before it returns.
pub fn lend_tables<'a>(world: &mut World<'a>, words: &'a mut [i32], slots: &'a mut [i32]) {
    let tables = world.table.shared();
    lend(tables.0, words);
    lend(tables.1, slots);
}

/// As [`lend_tables`], for what is [`drawn`].
pub fn lend_drawn<'a>(client: &mut Client<'a>, words: &'a mut [i32], ids: &'a mut [i32]) {
    let tables = client.shared();
    lend(tables.0, words);
    lend(tables.1, ids);
}

/// Ends [`lend_tables`]. The world may not be used until they are lent again.
pub fn take_back(world: &mut World) {
    let tables = world.table.shared();
    *tables.0 = Buf::Borrowed(&mut []);
    *tables.1 = Buf::Borrowed(&mut []);
}

/// Ends [`lend_drawn`].
pub fn take_back_drawn(client: &mut Client) {
    let tables = client.shared();
    *tables.0 = Buf::Borrowed(&mut []);
    *tables.1 = Buf::Borrowed(&mut []);
}

/// A number that stays the same for as long as [`list`] would give the same, if one can be given.
pub fn list_stamp(world: &World) -> Option<u32> {
    world
        .table
        .slots_version()
        .map(|version| version << 1 | u32::from(world.is_replay()))
}

/// Entities by their index within the kind.
pub fn list(
    world: &mut World,
    number: usize,
    which: Which,
) -> Result<impl Iterator<Item = usize>, Error> {
    let kind = record(world, number)?;
    world.controlled_kinds |=
        u64::from(which == Which::Controlled) << kind.number().min(Entity::MAX_KINDS);
    let world = &*world;
    let wanted =
        world
            .living(&world.layout.records()[number])
            .filter(move |(_, slot)| match which {
                Which::All => true,
                Which::Stepped => world.steps(slot),
                Which::Controlled => {
                    world.steps(slot)
                        && slot
                            .owner
                            .player()
                            .is_some_and(|it| world.input_words(it).is_ok())
                }
            });
    Ok(wanted.map(|(index, _)| index))
}

/// The slot of a living entity.
pub fn slot(world: &World, entity: Entity) -> Result<usize, Error> {
    world.slot_of(entity).map(SlotNumber::get)
}

/// Says why the entity may not be written now, if it may not.
pub fn require_writable(world: &World, entity: Entity) -> Result<(), Error> {
    world.require_writable(world.slot_of(entity)?)
}

/// Rounds an entity's words now, as the end of the work would. A word that is out of range or not
/// finite is left for that to report.
pub fn round(world: &mut World, entity: Entity) -> Result<(), Error> {
    let slot = world.slot_of(entity)?;
    world.require_writable(slot)?;
    let layout = &world.layout;
    let kind = &layout.records()[usize::from(world.table.slots()[slot].kind)];
    let cells = world.table.entity_cells(layout, slot);
    let words = world.table.words_mut();
    layout.tidy(kind, &mut words[cells.first..], cells.stride, 1);
    cells.each(|cell, place| {
        let (count, is_clamped) = cell.round(words[place]);
        if cell.is_finite(words[place]) && !is_clamped {
            words[place] = cell.word(count);
        }
    });
    Ok(())
}

/// The slot in which an entity is shown.
pub fn shown_slot(client: &Client, entity: Entity) -> Option<usize> {
    client.shown_slot(entity).map(SlotNumber::get)
}
