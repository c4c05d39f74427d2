//! The engine for language bindings, whose schemas exist only at run time. Games never need this.
//!
//! Records go by their number: entities, singletons, messages, effects, and last the input. Values
//! go as words, one for each cell: an integer, or an `f32`'s bits. This module serves the bindings
//! in this repository, and may change in any release.

mod any_value;

pub use any_value::AnyValue;

pub use crate::parts::tick_window::{Confirmed, TickWindow};
use crate::schema::Kind;
use crate::world::Spawn;
use crate::{
    Client, Curve, Draw, Entity, Error, Event, Name, Payload, Player, RootMotion, To, Vec2, Vec3, World,
};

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

fn record(world: &World, number: usize) -> Result<Kind, Error> {
    world
        .layout
        .records()
        .get(number)
        .copied()
        .ok_or(Error::Setting { name: "a record's number", expected: "in the schema" })
}

fn copy(words: &[i32]) -> impl FnOnce(&mut [i32]) {
    move |row| row.iter_mut().zip(words).for_each(|(to, from)| *to = *from)
}

fn fill(world: &World, kind: &Kind, out: &mut [i32], word_of: impl Fn(usize) -> i32) {
    out.iter_mut().zip(0..world.layout.cells(kind).len()).for_each(|(word, cell)| *word = word_of(cell));
}

/// A record's place in the tables. Its initial words go to `out`.
pub fn describe(world: &World, number: usize, out: &mut [i32]) -> Result<Columns, Error> {
    let kind = record(world, number)?;
    let cells = world.layout.cells(&kind);
    fill(world, &kind, out, |at| cells[at].word(cells[at].initial()));
    Ok(Columns {
        first_slot: kind.table.slot(0),
        slots: kind.table.len(),
        first_word: kind.table.word(0, 0),
        cells: cells.len(),
    })
}

/// The world's words, and four numbers for each slot: the handle; a spare; the owner plus one, with
/// the kind from bit 16 and the [`Role`](crate::Role) from bit 24; and in bit 0, whether it lives.
/// Both stay where they are for the world's life. After writing to the words, call [`touch`].
pub fn tables<'w>(world: &'w mut World) -> (&'w mut [i32], &'w [u32]) {
    (&mut world.table.words, bytemuck::cast_slice(&world.table.slots))
}

/// Says that words were written, and must be rounded.
pub fn touch(world: &mut World) {
    world.table.is_touched = true;
}

/// A number that stays the same for as long as [`list`] would give the same, if one can be given.
pub fn list_stamp(world: &World) -> Option<u32> {
    (!world.table.is_reshaped).then(|| world.table.reshapings << 1 | u32::from(world.is_replay()))
}

/// Entities by their index within the kind.
pub fn list(world: &World, number: usize, which: Which) -> Result<impl Iterator<Item = usize>, Error> {
    let wanted = world.living(&record(world, number)?).filter(move |(_, slot)| match which {
        Which::All => true,
        Which::Stepped => world.steps(slot),
        Which::Controlled => {
            world.steps(slot) && slot.owner.player().is_some_and(|it| world.player_row(it).is_ok())
        }
    });
    Ok(wanted.map(|(index, _)| index))
}

/// The slot of a living entity.
pub fn slot(world: &World, entity: Entity) -> Result<usize, Error> {
    world.slot_of(entity)
}

/// Says why the entity may not be written now, if it may not.
pub fn require_writable(world: &World, entity: Entity) -> Result<(), Error> {
    world.require_writable(world.slot_of(entity)?)
}

/// Spawns an entity with those words, and returns its index within the kind.
pub fn spawn(
    world: &mut World,
    number: usize,
    owner: Option<Player>,
    is_local: bool,
    words: &[i32],
) -> Result<usize, Error> {
    let kind = record(world, number)?;
    let index = world.spawn_blank(&kind, if is_local { Spawn::Local } else { Spawn::Shared(owner) })?;
    kind.table.entity(index).zip(words).for_each(|(place, &word)| world.table.words[place] = word);
    Ok(index)
}

/// As [`World::input`].
pub fn input(world: &World, player: Player, out: &mut [i32]) -> Result<(), Error> {
    let cells = world.layout.input_cells();
    let counts = &world.inputs[world.player_row(player)? * cells.len()..];
    fill(world, world.layout.input(), out, |at| cells[at].word(counts[at]));
    Ok(())
}

/// As [`World::send`].
pub fn send(world: &mut World, number: usize, to: To, words: &[i32]) -> Result<(), Error> {
    world.send_words(&record(world, number)?, to, copy(words))
}

/// As [`World::effect`].
pub fn effect(world: &mut World, number: usize, entity: Entity, words: &[i32]) -> Result<(), Error> {
    world.effect_words(&record(world, number)?, entity, copy(words))
}

/// As [`Past::get`](crate::Past::get).
pub fn rewound(world: &World, player: Player, entity: Entity, out: &mut [i32]) -> Result<(), Error> {
    let (past, slot) = (world.rewind(player)?, world.slot_of(entity)?);
    let kind = world.kind_at(slot);
    fill(world, kind, out, past.words(kind, kind.table.index(slot)));
    Ok(())
}

/// The record's number. Its words go to `out`.
pub fn payload(payload: &Payload, out: &mut [i32]) -> usize {
    copy(payload.words)(out);
    payload.record
}

/// As [`Client::set_input`].
pub fn set_input(client: &mut Client, words: &[i32]) -> Result<(), Error> {
    client.set_input_words(copy(words))
}

/// As [`Client::send`].
pub fn send_to_server(client: &mut Client, number: usize, words: &[i32]) -> Result<(), Error> {
    client.send_words(&record(&client.world, number)?, copy(words))
}

/// The drawn words, laid out like the world's, and the handle shown in each slot or zero.
pub fn picture<'c>(client: &'c Client) -> (&'c [i32], &'c [u32]) {
    let (words, ids) = client.picture_tables();
    (words, bytemuck::cast_slice(ids))
}

/// The slot in which an entity is shown.
pub fn shown_slot(client: &Client, entity: Entity) -> Option<usize> {
    client.shown_slot(entity)
}

/// As [`Client::confirmed`]. Returns whether there was a state.
pub fn confirmed(client: &Client, entity: Entity, out: &mut [i32]) -> bool {
    client.confirmed_words(entity).map(|(kind, word_of)| fill(&client.world, kind, out, word_of)).is_some()
}

/// As [`Client::set_draw`].
pub fn set_draw(client: &mut Client, number: usize, draw: Draw) -> Result<(), Error> {
    client.set_kind_draw(record(&client.world, number)?.number(), draw)
}

/// One of [`Client::events`], or none past their end.
pub fn event<'c>(client: &'c Client, index: usize) -> Option<Event<'c>> {
    client.event(index)
}

/// An error's message in pieces of UTF-8, without the size of `core::fmt`.
pub fn error_text(error: &Error, out: &mut dyn FnMut(&[u8])) {
    error.describe(out);
}

/// A name's UTF-8.
pub fn name_text(name: &Name) -> &[u8] {
    name.bytes()
}

/// As [`RootMotion::advance`], for a language that has its own sine: `forward` is the heading's direction.
pub fn advance_motion(motion: &mut RootMotion, curves: &[Curve], dt: f32, forward: Vec2) -> Vec3 {
    motion.advance_towards(curves, dt, forward)
}

/// The sockets' clock. The first call in a process sets it, so that it can agree with the language's own.
#[cfg(feature = "std")]
pub fn clock(first_reading: crate::Micros) -> crate::Micros {
    crate::udp::clock(first_reading)
}
