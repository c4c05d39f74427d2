//! From a save to a server.

use alloc::vec::Vec;

use super::contents::{Match, SLOT_COLUMNS, SavedPlayer, read_column};
use super::{file, sessions};
use crate::bits::Reader;
use crate::checkpoint::Plain;
use crate::connection::Standing;
use crate::error::SaveError::{self, Malformed};
use crate::features::levels::{BOT, LOADING, READY};
use crate::ids::Owner;
use crate::migration::{Migration, Values};
use crate::schema::{Group, Kind};
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::time::{Micros, SECOND};
use crate::world::{Draft, Everything, Role, Slot};
use crate::{Disconnect, Entity, Error, Player, Schema, To};

/// A seat waits at least so long for its player.
const WAIT: Micros = 30 * SECOND;

/// What becomes of those who had a connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Players {
    Expected,
    Bots,
}

/// A save's messages in the server's schema. One whose record is gone is none.
struct Messages(Vec<Option<(Kind, Values)>>);

impl Messages {
    fn new(saved: &Match, migration: &Migration) -> Result<Self, Error> {
        let convert = |(record, old): &(u16, Values)| {
            let kind = migration.old.records().get(usize::from(*record));
            let kind =
                kind.filter(|it| it.is(Group::Message) && it.table.cells() == old.counts.len());
            let record = kind.ok_or(Malformed)?.number();
            let mut new = Values::default();
            migration.convert(record, old, &mut new)?;
            Ok(migration.target(record).map(|&target| (target, new)))
        };
        saved
            .messages
            .iter()
            .map(convert)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Has `send` send the one of that number.
    fn give(
        &self,
        server: &mut Server,
        number: u32,
        send: impl FnOnce(&mut Server, Draft) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some((kind, values)) = self.0.get(number as usize).ok_or(Malformed)? else {
            return Ok(());
        };
        let cells = server.world.layout.cells(kind).iter().zip(&values.counts);
        let words: Vec<_> = cells.map(|(cell, &count)| cell.word(count)).collect();
        let draft = Draft {
            kind,
            fill: &|row| row[..words.len()].copy_from_slice(&words),
            long: &|put| put(&values.long),
            is_shared: true,
        };
        send(server, draft)?;
        server.deliver();
        Ok(())
    }
}

impl Server<'_> {
    /// `earlier` is the schema that the save was made with.
    pub(crate) fn restore_as(
        [earlier, schema]: [&Schema; 2],
        save: &[u8],
        config: ServerConfig,
        players: Players,
    ) -> Result<Self, Error> {
        let (_, mut from) = file::open(save)?;
        let migration = &Migration::new(earlier, schema)?;
        if migration.is_of_another_game() {
            return Err(SaveError::OtherGame.into());
        }
        let saved = Match::read(&mut from).ok_or(Malformed)?;
        // With both seeds among the settings, no later entropy replaces them.
        let config = config.start_tick(saved.tick.0).seed(saved.seed);
        let mut server = Self::new(
            schema,
            config.secret_seed(saved.secret.map_or(1, |key| key[0].max(1))),
        )?;
        server.add_hooks(const { &(&Waiting as _) });
        server.restore_clocks(&saved);
        for player in &saved.players {
            server.restore_player(player, players, migration)?;
        }
        for kind in migration.old.kinds() {
            server.restore_kind(&mut from, kind, migration)?;
            if let Some(target) = migration.target(kind.number()) {
                server.world.controlled_kinds |=
                    (saved.controlled_kinds >> kind.number() & 1) << target.number();
            }
        }
        server.world.table.forget_free_places();
        server.world.table.save_slots();
        let images = from.counted_bytes().ok_or(Malformed)?;
        from.finish().ok_or(Malformed)?;
        let is_alike = migration.old.hash == migration.new.hash && players == Players::Expected;
        let goes_on = is_alike && sessions::read(images, &mut server)?;
        let messages = Messages::new(&saved, migration)?;
        for player in saved.players.iter().filter(|_| !goes_on) {
            server.restore_messages(player, &messages)?;
        }
        server.restore_level(&saved, &messages)?;
        Ok(server)
    }

    fn restore_clocks(&mut self, saved: &Match) {
        self.world.seed = saved.seed;
        self.world.secret.set_key(saved.secret);
        self.world.secret.set_drawn(false, saved.secrets_drawn);
        self.world.pause = saved.pause;
        if let Some(pace) = &saved.pace {
            self.tempo.scale = pace.speed;
            let wishes = self.wishes();
            wishes.wanted = pace.wanted;
            wishes.change = pace.change;
        }
    }

    fn restore_player(
        &mut self,
        saved: &SavedPlayer,
        players: Players,
        migration: &Migration,
    ) -> Result<(), Error> {
        let (player, row) = (Player(saved.number), usize::from(saved.number));
        Error::require(
            row < self.seats.all.len(),
            "players",
            "enough for the seats in the save",
        )?;
        let (world, seat) = (&mut self.world, &mut self.seats.all[row]);
        let connection = &mut seat.connection;
        connection.key = saved.key;
        connection.is_bot = saved.is_bot || players == Players::Bots;
        connection.is_expected = !connection.is_bot;
        connection.leaving = saved.leaving.filter(|_| saved.has_joined);
        connection.state = match saved.leaving {
            Some(_) => Standing::Vacant,
            None if saved.has_joined => Standing::Away,
            None => Standing::Arriving,
        };
        if saved.has_joined {
            world.join(row);
        }
        seat.inputs.reset(&world.layout);
        for (nth, counts) in saved.inputs.iter().enumerate() {
            let input = migration.old.input();
            (counts.len() == input.table.cells())
                .then_some(())
                .ok_or(Malformed)?;
            let mut new = Values::default();
            migration.convert(
                input.number(),
                &Values {
                    counts: counts.clone(),
                    long: Vec::new(),
                },
                &mut new,
            )?;
            match nth.checked_sub(1) {
                None => world.players.input_mut(row).copy_from_slice(&new.counts),
                Some(nth) if connection.is_bot => seat.inputs.take_row(
                    world.layout.input_cells(),
                    (nth, &new.counts),
                    world.tick + 1,
                ),
                // A player who is away lets go of all that the steps have seen them hold.
                Some(1) => {
                    seat.inputs
                        .take_row(world.layout.input_cells(), (1, &new.counts), world.tick)
                }
                Some(_) => {}
            }
        }
        if !saved.has_joined {
            return Ok(());
        }
        world.set_team(player, saved.team)?;
        world.set_predict_within(player, saved.predict_within)?;
        if let (Some(view), Some(viewpoints)) = (&saved.view, &mut world.features.interest) {
            let handle = |bits| migration.handle(Entity::from_bits(bits));
            let is_finite = view.focus.iter().flatten().all(|axis| axis.is_finite());
            (is_finite && view.radius >= 0.0)
                .then_some(())
                .ok_or(Malformed)?;
            let viewpoint = &mut viewpoints.all.edit()[row];
            viewpoint.focus = view.focus.unwrap_or_default();
            viewpoint.has_focus = view.focus.is_some().into();
            viewpoint.follows = handle(view.follows);
            viewpoint.radius = view.radius;
            let revealed = viewpoints.revealed_mut(row);
            Error::require(
                view.revealed.len() <= revealed.len(),
                "reveals",
                "enough for those in the save",
            )?;
            revealed
                .iter_mut()
                .zip(&view.revealed)
                .for_each(|(place, &bits)| *place = handle(bits));
        }
        world.commit::<Everything>()
    }

    fn restore_kind(
        &mut self,
        from: &mut Reader,
        kind: &Kind,
        migration: &Migration,
    ) -> Result<(), Error> {
        let len = from.below(kind.table.len() + 1).ok_or(Malformed)?;
        let columns = (0..SLOT_COLUMNS + kind.table.cells()).map(|_| read_column(from, len));
        let columns = columns.collect::<Option<Vec<_>>>().ok_or(Malformed)?;
        let Some(target) = migration.target(kind.number()) else {
            return Ok(());
        };
        let world = &mut self.world;
        let (mut old, mut new) = (Values::default(), Values::default());
        for index in 0..len {
            let [generation, born, key, owners, flags] =
                core::array::from_fn(|at| columns[at][index] as u32);
            let is_alive = flags as u8 & Slot::ALIVE != 0;
            if index >= target.table.len() {
                if is_alive {
                    return Err(migration.lacks_room(target));
                }
                continue;
            }
            let id = Entity::from_bits(generation << 16).moved_to(target.table.slot(index));
            let key = migration.key(kind, Entity::from_bits(key));
            let mut slot = Slot::new(id, key, Owner(owners as u16), target, Role::Authority);
            slot.spawner = Owner((owners >> 16) as u16);
            slot.born = born;
            slot.flags = flags as u8;
            slot.late = (flags >> 8) as u8;
            let is_known = |owner: Owner| {
                owner
                    .player()
                    .is_none_or(|it| world.players.is_present(it.index()))
            };
            if !is_known(slot.owner) && !is_alive {
                slot.owner = Owner::NOBODY;
            }
            let is_sound = id.is_server_made() && is_known(slot.owner) && is_known(slot.spawner);
            (is_sound && (is_alive || kind.is(Group::Entity)))
                .then_some(())
                .ok_or(Malformed)?;
            world.table.place(target, index, slot);
            old.counts.clear();
            old.counts
                .extend(columns[SLOT_COLUMNS..].iter().map(|column| column[index]));
            // What a dead entity last held need not fit the new schema.
            if let (Err(error), true) = (migration.convert(kind.number(), &old, &mut new), is_alive)
            {
                return Err(error);
            }
            for (at, (cell, &count)) in world
                .layout
                .cells(target)
                .iter()
                .zip(&new.counts)
                .enumerate()
            {
                world
                    .table
                    .set_count(cell, target.table.word(at, index), count);
            }
        }
        Ok(())
    }

    fn restore_messages(&mut self, saved: &SavedPlayer, messages: &Messages) -> Result<(), Error> {
        let player = Player(saved.number);
        for &number in &saved.incoming {
            messages.give(self, number, |server, draft| server.post(player, draft))?;
        }
        let is_taken =
            |server: &Server| server.seats.all[player.index()].connection.takes_messages();
        if !is_taken(self) {
            return Ok(());
        }
        for &number in &saved.outgoing {
            messages.give(self, number, |server, draft| {
                server.world.send_draft(To::Player(player), draft)
            })?;
            Error::require(
                is_taken(self),
                "backlog",
                "enough for the messages in the save",
            )?;
        }
        Ok(())
    }

    fn restore_level(&mut self, saved: &Match, messages: &Messages) -> Result<(), Error> {
        let message = saved
            .level
            .map(|number| messages.0.get(number as usize).ok_or(Malformed))
            .transpose()?;
        let (Some(level), Some(loaders)) =
            (&mut self.world.features.levels, &mut self.features.levels)
        else {
            return Error::require(
                message.is_none(),
                "levels",
                "on, for a save that has a level",
            );
        };
        if let Some(message) = message {
            let plain = message
                .as_ref()
                .filter(|(kind, _)| !kind.is_big() && !kind.is_unreliable());
            let (kind, values) = plain.ok_or(Error::Setting {
                name: "the level's message",
                expected: "still in the schema",
            })?;
            level.begin(kind)[..values.counts.len()].copy_from_slice(&values.counts);
        }
        for player in &saved.players {
            let row = usize::from(player.number);
            let standing = match player.is_ready {
                _ if self.seats.all[row].connection.is_bot => BOT,
                true => READY,
                false => LOADING,
            };
            level.set_standing(row, standing);
        }
        loaders.take_over(level, &self.seats.all);
        self.world.commit::<Everything>()
    }
}

/// Holds the seats of those who have yet to come back.
struct Waiting;

impl ServerHooks for Waiting {
    fn begin_update(&self, server: &mut Server) {
        let now = server.now;
        if server.features.expected_until.is_none() {
            let wait = WAIT.max(server.config.timeout).max(server.config.hold_seat);
            server.features.expected_until = Some(now + wait);
            sessions::set_clocks(server);
        }
        if server
            .features
            .expected_until
            .is_some_and(|until| now >= until)
        {
            for seat in server.seats.all.iter_mut() {
                if core::mem::take(&mut seat.connection.is_expected) {
                    seat.connection.end(Disconnect::TimedOut);
                    // Nobody may take the seat until the game has heard that its player is gone.
                    seat.connection.is_expected = seat.connection.leaving.is_some();
                }
            }
        }
    }
}
