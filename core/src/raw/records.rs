//! Records as rows of words, and the calls that take or give one.

use crate::schema::{Cell, Kind, Value, read_bytes, write_bytes};
use crate::world::{Draft, Spawn};
use crate::{
    Client, Draw, Entity, Error, Event, Field, Payload, Player, RootMotion, Server, To, World,
};

pub(super) fn record(world: &World, number: usize) -> Result<Kind, Error> {
    world
        .layout
        .records()
        .get(number)
        .copied()
        .ok_or(Error::Setting {
            name: "a record's number",
            expected: "in the schema",
        })
}

fn copy(words: &[i32]) -> impl Fn(&mut [i32]) {
    move |row| row.iter_mut().zip(words).for_each(|(to, from)| *to = *from)
}

fn fill(world: &World, kind: &Kind, out: &mut [i32], word_of: impl Fn(usize) -> i32) {
    out.iter_mut()
        .zip(0..world.layout.cells(kind).len())
        .for_each(|(word, cell)| *word = word_of(cell));
}

/// A record's words before anything is written.
pub fn initial(world: &World, number: usize, out: &mut [i32]) -> Result<(), Error> {
    let kind = record(world, number)?;
    let cells = world.layout.cells(&kind);
    fill(world, &kind, out, |at| cells[at].word(cells[at].initial()));
    Ok(())
}

/// The words of one element of a field that is no record, before anything is written.
pub fn blank(field: &Field) -> impl Iterator<Item = i32> {
    (0..field.width()).map(|part| {
        let cell = Cell::new(field, part);
        if field.has_default {
            field.default_word(part)
        } else {
            cell.word(cell.initial())
        }
    })
}

/// Fills the `words` of a text or bytes field. The caller has checked that `bytes` fit.
pub fn pack_bytes(bytes: &[u8], words: &mut [i32]) {
    let capacity = 4 * words.len().saturating_sub(1);
    let mut places = words.iter_mut();
    write_bytes(bytes, capacity, &mut |word| {
        places.next().into_iter().for_each(|place| *place = word)
    });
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
    motion.write_words(&crate::field::root_motion(), &mut |word| {
        places.next().into_iter().for_each(|place| *place = word)
    });
    words
}

/// The reverse of [`pack_motion`].
pub fn unpack_motion(words: &[i32]) -> RootMotion {
    let mut words = words.iter().copied();
    RootMotion::read_words(&mut || words.next().unwrap_or(0), &mut &[][..])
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
    let index = world.spawn_blank(
        &kind,
        if is_local {
            Spawn::Local
        } else {
            Spawn::Shared(owner)
        },
    )?;
    kind.table
        .entity(index)
        .zip(words)
        .for_each(|(place, &word)| world.table.words_mut()[place] = word);
    Ok(index)
}

/// As [`World::input`].
pub fn input(world: &World, player: Player, out: &mut [i32]) -> Result<(), Error> {
    out.iter_mut()
        .zip(world.input_words(player)?)
        .for_each(|(place, word)| *place = word);
    Ok(())
}

/// The most bytes in the long fields of a message that this side sends.
pub fn message_limit(world: &World) -> usize {
    world
        .features
        .big_messages
        .as_ref()
        .map_or(0, |outbox| outbox.memory.limit)
}

/// What is wrong with sending that message with so many long bytes, which are past the
/// [`message_limit`].
pub fn too_large(world: &World, number: usize, bytes: usize) -> Error {
    let too_large = |kind| Error::MessageTooLarge {
        message: world.layout.name(&kind),
        bytes,
        limit: message_limit(world),
    };
    record(world, number).map_or_else(|error| error, too_large)
}

/// As [`World::send`]. `long` has its long fields, one after another.
pub fn send(
    world: &mut World,
    number: usize,
    to: To,
    words: &[i32],
    long: &[u8],
) -> Result<(), Error> {
    world.send_draft(
        to,
        Draft {
            kind: &record(world, number)?,
            fill: &copy(words),
            long: &|put| put(long),
            is_shared: false,
        },
    )
}

/// As [`World::effect`].
pub fn effect(
    world: &mut World,
    number: usize,
    entity_and_team: (Entity, Option<u8>),
    words: &[i32],
) -> Result<(), Error> {
    world.effect_words(&record(world, number)?, entity_and_team, copy(words))
}

/// As [`World::begin_level`].
pub fn begin_level(world: &mut World, number: usize, words: &[i32]) -> Result<(), Error> {
    world.begin_level_words(&record(world, number)?, &copy(words))
}

/// As [`Server::send_as_bot`].
pub fn send_as_bot(
    server: &mut Server,
    (bot, number): (Player, usize),
    words: &[i32],
    long: &[u8],
) -> Result<(), Error> {
    let draft = Draft {
        kind: &record(&server.world, number)?,
        fill: &copy(words),
        long: &|put| put(long),
        is_shared: false,
    };
    server.send_bot_draft(bot, draft)
}

/// As [`Past::get`](crate::Past::get). Returns the entity's present handle, if it is found and of
/// that kind.
pub fn rewound(
    world: &World,
    player: Player,
    (number, entity): (usize, Entity),
    out: &mut [i32],
) -> Result<Option<Entity>, Error> {
    let found = world
        .rewind(player)?
        .find(entity)
        .filter(|(kind, _)| kind.number() == number);
    Ok(found.map(|(kind, word_of)| {
        fill(world, kind, out, word_of);
        world.present_handle(entity)
    }))
}

/// The record's number. Its words go to `out`.
pub fn payload(payload: &Payload, out: &mut [i32]) -> usize {
    copy(payload.words)(out);
    payload.record
}

/// Its long fields, one after another.
pub fn long<'p>(payload: &Payload<'p>) -> &'p [u8] {
    payload.long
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
pub fn send_to_server(
    client: &mut Client,
    number: usize,
    words: &[i32],
    long: &[u8],
) -> Result<(), Error> {
    client.send_draft(Draft {
        kind: &record(&client.world, number)?,
        fill: &copy(words),
        long: &|put| put(long),
        is_shared: false,
    })
}

/// As [`Client::confirmed`]. Returns whether there was a state.
pub fn confirmed(client: &Client, entity: Entity, out: &mut [i32]) -> bool {
    client
        .confirmed_words(entity)
        .map(|(kind, word_of)| fill(&client.world, kind, out, word_of))
        .is_some()
}

/// As [`Client::set_draw`].
pub fn set_draw(client: &mut Client, number: usize, draw: Draw) -> Result<(), Error> {
    client.set_kind_draw(record(&client.world, number)?.number(), draw)
}

/// One of [`Client::events`], or none past their end.
pub fn event<'c>(client: &'c Client, index: usize) -> Option<Event<'c>> {
    client.event(index)
}

/// Seeds a server as [`Match::new`](crate::sim::Match::new) does.
pub fn seed_simulation(server: &mut Server, seed: u64) {
    server.seed_simulation(seed);
}
