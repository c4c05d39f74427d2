//! What the game reads and draws.

use super::observer::Happening;
use super::presentation::Sort;
use super::{Client, ClientConfig, ClientStats, Draw, Event, Misprediction};
use crate::connection::Status;
use crate::ids::{Owner, TableSlot};
use crate::schema::{Group, Kind};
use crate::time::Micros;
use crate::world::{World, read_entity};
use crate::{AnyRecord, Entity, Error, Player};

impl<'a> Client<'a> {
    /// What happened in the last update. Read them before the next.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        (0..self.presentation.events.len()).filter_map(|index| self.event(index))
    }

    /// After a [`Mispredicted`](Event::Mispredicted), which names the first: all that was wrong in
    /// that tick. Read them before the next update. A tick that is no longer kept has none.
    pub fn mispredictions(&self) -> impl Iterator<Item = Misprediction> {
        let is_news = self
            .events()
            .any(|event| matches!(event, Event::Mispredicted(_)));
        is_news
            .then(|| self.prediction.mispredictions(&self.world, &self.replica))
            .into_iter()
            .flatten()
    }

    pub(crate) fn event(&self, index: usize) -> Option<Event<'_>> {
        let entry = self.presentation.events.get(index)?;
        let entity = entry.entity;
        let kind = || {
            self.world
                .layout
                .name(&self.world.layout.kinds()[usize::from(entry.kind)])
        };
        Some(match entry.sort() {
            Sort::Connected => Event::Connected(self.world.me.player()?),
            Sort::Resynced => Event::Resynced,
            Sort::Confirmed => Event::Confirmed {
                predicted: entry.predicted(),
                entity,
            },
            Sort::Mispredicted => {
                Event::Mispredicted(self.prediction.last_misprediction(&self.world.layout)?)
            }
            Sort::Spawned => Event::Spawned {
                entity,
                kind: kind(),
            },
            Sort::Despawned => Event::Despawned {
                entity,
                kind: kind(),
                cause: entry.cause(),
            },
            Sort::SpawnsComplete => Event::SpawnsComplete,
            Sort::Disconnected => Event::Disconnected(self.presentation.events.ending?),
            _ => return self.hooks.iter().find_map(|hooks| hooks.event(self, entry)),
        })
    }

    /// Every entity of a kind as it should be drawn in this frame. For a singleton, the one.
    /// A struct that the schema lacks has no entities.
    pub fn view<T: AnyRecord>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.shown::<T>().map(|(_, entity, value)| (entity, value))
    }

    /// Those of [`view`](Self::view) that this player owns.
    pub fn mine<T: AnyRecord>(&self) -> impl Iterator<Item = (Entity, T)> {
        let is_mine =
            |slot| self.world.me != Owner::NOBODY && self.presentation.owner(slot) == self.world.me;
        self.shown::<T>()
            .filter(move |&(slot, ..)| is_mine(slot))
            .map(|(_, entity, value)| (entity, value))
    }

    fn shown<T: AnyRecord>(&self) -> impl Iterator<Item = (TableSlot, Entity, T)> {
        self.world
            .layout
            .find::<T>(Group::Entity)
            .into_iter()
            .flat_map(|kind| {
                let rows = self.presentation.rows(kind);
                self.presentation
                    .shown(&self.world, kind)
                    .map(move |(index, id)| (kind.table.slot(index), id, rows.read(index)))
            })
    }

    /// One entity as it should be drawn, if it is in the view and a `T`.
    pub fn drawn<T: AnyRecord>(&self, entity: Entity) -> Option<T> {
        let kind = self.world.layout.find::<T>(Group::Entity).ok()?;
        let slot = self
            .shown_slot(entity)
            .filter(|slot| kind.table.slots().contains(slot))?;
        Some(self.presentation.rows(kind).read(kind.table.index(slot)))
    }

    pub(crate) fn shown_slot(&self, entity: Entity) -> Option<TableSlot> {
        self.presentation.slot_of(&self.world, entity)
    }

    /// The owner of an entity in the view.
    pub fn owner(&self, entity: Entity) -> Option<Player> {
        self.presentation.owner(self.shown_slot(entity)?).player()
    }

    /// The newest state that the server sent of an entity: where to draw its ghost.
    pub fn confirmed<T: AnyRecord>(&self, entity: Entity) -> Option<T> {
        let (kind, word_of) = self.confirmed_words(entity)?;
        (kind.fingerprint == T::DECLARED.fingerprint).then(|| read_entity(word_of))
    }

    pub(crate) fn confirmed_words(&self, entity: Entity) -> Option<(&Kind, impl Fn(usize) -> i32)> {
        let world = &self.world;
        let slot = world.find(entity)?;
        let kind = world.kind_at(slot);
        let index = Some(kind.table.index(slot)).filter(|&index| index < kind.scope.len())?;
        let at = kind.history.slot(index);
        let is_there = world.history.ids[at] == world.table.slots()[slot].id
            && self.replica.occupants[at].is_live();
        let rows = self.replica.latest(kind);
        let cells = world.layout.cells(kind);
        is_there.then_some((kind, move |cell: usize| {
            cells[cell].word(rows.get(cell, index))
        }))
    }

    /// Chooses how remote entities of a kind are drawn.
    pub fn set_draw<T: AnyRecord>(&mut self, draw: Draw) -> Result<(), Error> {
        let kind = self.world.layout.find::<T>(Group::Entity)?.number();
        self.set_kind_draw(kind, draw)
    }

    pub(crate) fn set_kind_draw(&mut self, kind: usize, draw: Draw) -> Result<(), Error> {
        self.presentation.set_kind_draw(kind, draw)?;
        self.observe(Happening::KindDraw(kind, draw));
        Ok(())
    }

    /// Chooses how one remote entity is drawn, or with `None` leaves that to its kind again.
    pub fn set_entity_draw(&mut self, entity: Entity, draw: Option<Draw>) -> Result<(), Error> {
        self.presentation
            .set_entity_draw(&self.world, entity, draw)?;
        self.observe(Happening::EntityDraw(entity, draw));
        Ok(())
    }

    /// While off, predicted entities and their effects are shown like remote ones: a round trip
    /// late.
    pub fn set_prediction(&mut self, on: bool) {
        self.presentation.show_prediction(on);
        self.observe(Happening::ShowPrediction(on));
    }

    /// Where it stands with the server.
    pub fn status(&self) -> Status {
        self.connection.status()
    }

    /// Its player, while it is connected.
    pub fn player(&self) -> Option<Player> {
        if let Status::Connected(player) = self.status() {
            Some(player)
        } else {
            None
        }
    }

    /// The settings that it runs with, none of which is [`AUTO`](crate::AUTO) any more.
    pub fn config(&self) -> &ClientConfig {
        &self.config
    }

    /// The simulation: predicted entities at the newest tick, and the rest as last confirmed.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The simulation, to spawn and change local entities between frames.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// An estimate of [`Server::time`](crate::Server::time) at our `now`, if the link is equally
    /// slow both ways.
    pub fn server_time(&self, now: Micros) -> Option<Micros> {
        let time = self.connection.server_time(self.timeline.to_engine(now))?;
        Some(self.game_time(time))
    }

    /// The server's time for which remote entities were last drawn.
    pub fn drawn_time(&self) -> Option<Micros> {
        self.clock.playout.drawn().map(|time| self.game_time(time))
    }

    fn game_time(&self, time: Micros) -> Micros {
        self.world
            .pause
            .game_time(time, self.world.layout.tick_rate)
    }

    /// About when the next tick is due, for a client with no frames of its own.
    pub fn next_tick_at(&self) -> Option<Micros> {
        let wait = self.clock.pace.until_next() * Micros::from(crate::wire::FULL_SPEED);
        let wait = wait / Micros::from(self.clock.speed.max(1));
        self.clock
            .now
            .map(|now| self.timeline.to_caller(now + wait))
    }

    /// How the match is going.
    pub fn stats(&self) -> ClientStats {
        let present = self
            .clock
            .now
            .and_then(|now| self.connection.server_time(now));
        ClientStats {
            rtt: self.connection.rtt.smoothed(),
            min_rtt: self.connection.rtt.minimum(),
            jitter: self.connection.rtt.deviation(),
            loss: self.replica.receipts.loss(),
            drawn_delay: present
                .zip(self.clock.playout.drawn())
                .map_or(0, |(present, drawn)| present - drawn),
            bandwidth: self.uplink.congestion.rate() as u64,
            presses: self.prediction.inputs.presses,
            overwritten_ticks: self.prediction.inputs.overwritten(),
            oversized_ticks: self.prediction.oversized_ticks,
            dropped_effects: self.world.tallies.dropped_effects,
            deferred_events: self.presentation.events.deferred,
            clamped_values: self.world.table.clamped,
            findings: self.world.tallies.findings,
            input_lead: self.stats.input_lead,
            corrections: self.stats.corrections,
            replays: self.stats.replays,
            replayed_ticks: self.stats.replayed_ticks,
            resyncs: self.stats.resyncs,
            snapshots: self.stats.snapshots,
            missed_inputs: self.stats.missed_inputs,
            sent: self.stats.sent,
            received: self.stats.received,
            drops: self.stats.drops,
        }
    }

    /// The drawn words and the handle shown in each slot, which a binding shares with its language.
    #[cfg(feature = "unstable-bindings")]
    pub(crate) fn shared(
        &mut self,
    ) -> (
        &mut crate::storage::Buf<'a, i32>,
        &mut crate::storage::Buf<'a, Entity>,
    ) {
        self.presentation.shared()
    }
}
