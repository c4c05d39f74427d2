//! Records as rows of words, and the calls that take or give one.

use crate::schema::{Kind, Value, read_bytes, write_bytes};
use crate::world::Spawn;
use crate::{Client, Draw, Entity, Error, Event, Payload, Player, RootMotion, Server, To, World};

pub(super) fn record(world: &World, number: usize) -> Result<Kind, Error> {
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

/// A record's words before anything is written.
pub fn initial(world: &World, number: usize, out: &mut [i32]) -> Result<(), Error> {
    let kind = record(world, number)?;
    let cells = world.layout.cells(&kind);
    fill(world, &kind, out, |at| cells[at].word(cells[at].initial()));
    Ok(())
}

/// The first cell and the number of cells of each field that the game declared for a record.
pub fn fields(world: &World, number: usize) -> Result<impl Iterator<Item = (usize, usize)>, Error> {
    let kind = record(world, number)?;
    let is_input = number + 1 == world.layout.records().len();
    let cells = world.layout.cells(&kind);
    // The engine's own cells are an entity's first, and those that end an entity or an input.
    let first = usize::from(number < world.layout.kinds().len());
    let added = world.layout.parent_cell(&kind).or(world.layout.relay_cell(&kind));
    let end = if is_input { world.layout.declared_input().len() } else { added.unwrap_or(cells.len()) };
    Ok(cells[first..end].chunk_by(|a, b| a.name == b.name).scan(first, |next, field| {
        *next += field.len();
        Some((*next - field.len(), field.len()))
    }))
}

/// Fills the `words` of a text or bytes field. The caller has checked that `bytes` fit.
pub fn pack_bytes(bytes: &[u8], words: &mut [i32]) {
    let capacity = 4 * words.len().saturating_sub(1);
    let mut places = words.iter_mut();
    write_bytes(bytes, capacity, &mut |word| places.next().into_iter().for_each(|place| *place = word));
}

/// The bytes in the `words` of a text or bytes field. `out` needs four for each word.
pub fn unpack_bytes<'o>(words: &[i32], out: &'o mut [u8]) -> &'o [u8] {
    let out = &mut out[..4 * words.len().saturating_sub(1)];
    let mut words = words.iter();
    let len = read_bytes(&mut || words.next().copied().unwrap_or(0), out);
    &out[..len]
}

/// The words of a root motion field.
pub fn pack_motion(motion: RootMotion) -> [i32; 4] {
    let mut words = [0; 4];
    let mut places = words.iter_mut();
    motion.write(&mut |word| places.next().into_iter().for_each(|place| *place = word));
    words
}

/// The reverse of [`pack_motion`].
pub fn unpack_motion(words: &[i32]) -> RootMotion {
    let mut words = words.iter().copied();
    RootMotion::read(&mut || words.next().unwrap_or(0))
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
    kind.table.entity(index).zip(words).for_each(|(place, &word)| world.table.words_mut()[place] = word);
    Ok(index)
}

/// As [`World::input`].
pub fn input(world: &World, player: Player, out: &mut [i32]) -> Result<(), Error> {
    out.iter_mut().zip(world.input_words(player)?).for_each(|(place, word)| *place = word);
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

/// As [`Server::set_bot_input`].
pub fn set_bot_input(server: &mut Server, bot: Player, words: &[i32]) -> Result<(), Error> {
    server.set_bot_words(bot, copy(words))
}

/// As [`Client::send`].
pub fn send_to_server(client: &mut Client, number: usize, words: &[i32]) -> Result<(), Error> {
    client.send_words(&record(&client.world, number)?, copy(words))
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
