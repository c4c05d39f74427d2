//! Predicted effects, each reported once however often its tick is stepped or confirmed.
//!
//! Two effects are the same if they share tick, type and entity; several such are matched in order.
//! One that was predicted for a tick where it did not happen also matches a later one, if its input
//! may have come late.

use crate::Entity;
use crate::client::presentation::Delivery;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::{MessageHeader, MessageQueue, Role, World};

/// The game has been told of it.
const REPORTED: u16 = 1;
/// The newest run of its tick raised it.
const RAISED: u16 = 2;
/// The server has it too.
const CONFIRMED: u16 = 4;
/// It did not happen after all.
const CANCELLED: u16 = 8;
/// Nothing more will be said of it.
const SETTLED: u16 = 16;

/// In the flags of an effect from the server: it has been looked for among the predicted ones.
const EXAMINED: u16 = 1;

stored! {
    pub(crate) struct Predicted(sizes: &Sizes, capacity: usize) {
        parts {
            pub log: MessageQueue(sizes.message_cells, capacity),
        }
        values {
            /// Those from the server that wait to be reported.
            pub delivery: Delivery = Delivery::default(),
            serial: u32 = 0,
            /// Until this tick, an effect that a replay has dropped may yet be raised later for a
            /// late press.
            patient_until: TickNumber = TickNumber::MIN,
            /// The inputs after this tick are known to have come in time.
            pub doubted_through: TickNumber = TickNumber::MIN,
            /// All of the server's effects up to this tick have come.
            pub heard_through: TickNumber = TickNumber::MIN,
        }
    }
}

impl Predicted<'_> {
    pub fn reset(&mut self) {
        self.change(|_| true, CANCELLED, 0);
        self.heard_through = TickNumber::MIN;
        self.patient_until = TickNumber::MIN;
        self.delivery = Delivery::default();
        self.doubted_through = TickNumber::MIN;
    }

    pub fn forget_settled(&mut self) {
        self.log.retain(|effect| effect.flags & SETTLED == 0);
    }

    fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }

    /// Takes what the step just raised. The server's state is known through `confirmed`.
    pub fn take_raised(&mut self, world: &mut World, confirmed: TickNumber, is_wanted: bool) {
        let late = world.players.rows[0].press_late;
        if late > 0 {
            self.patient_until = self
                .patient_until
                .max(self.newest_tick() + i64::from(late) + 1);
        }
        let judged = if late > 0 {
            confirmed
        } else {
            confirmed.min(self.heard_through)
        };
        let mut dropped = 0;
        for (effect, counts) in world.raised_effects().filter(|_| is_wanted) {
            let entity = if effect.spawner == world.me {
                Entity::from_bits(effect.alias)
            } else {
                effect.entity
            };
            let effect = MessageHeader {
                entity,
                flags: if entity.is_local() {
                    RAISED | CONFIRMED
                } else {
                    RAISED
                },
                ..effect
            };
            let is_dropped =
                |other: &MessageHeader| other.flags & RAISED == 0 || other.tick <= judged;
            if let Some(found) = self.find(world, &effect, RAISED, is_dropped) {
                *found = MessageHeader {
                    tick: effect.tick,
                    entity,
                    flags: found.flags | RAISED,
                    ..*found
                };
                continue;
            }
            // The server has sent all of that tick's effects already.
            if effect.tick <= self.heard_through && !entity.is_local() {
                continue;
            }
            let alias = self.next_serial();
            if self
                .log
                .push_copy(MessageHeader { alias, ..effect }, counts)
            {
                self.log.open(&world.layout, self.log.len() - 1);
            } else {
                // The server's copy will be reported instead.
                dropped += 1;
            }
        }
        world.tallies.dropped_effects += dropped;
        if let Some(raised) = &mut world.features.effects {
            raised.queue.truncate(0);
        }
    }

    /// Numbers the effects that are new in `inbox`, and marks those that were predicted.
    pub fn confirm(&mut self, world: &World, inbox: &mut MessageQueue) {
        for position in 0..inbox.len() {
            let effect = inbox.header_mut(position);
            if effect.flags & EXAMINED != 0 {
                continue;
            }
            effect.flags = EXAMINED;
            effect.alias = self.next_serial();
            // The lane keeps their order, so the server has raised none like it in the ticks
            // before.
            if let Some(found) = self.find(world, effect, CONFIRMED, |_| true) {
                found.tick = effect.tick;
                found.flags |= CONFIRMED;
                effect.flags |= MessageHeader::KNOWN;
            }
        }
    }

    pub fn begin_replay(&mut self, after: TickNumber) {
        self.change(|effect| effect.tick > after, 0, RAISED);
    }

    /// Cancels what the last replay did not raise again. The server has the last word on an entity
    /// that the client no longer predicts.
    pub fn cancel_dropped(&mut self, world: &World) {
        if world.tick >= self.patient_until {
            let is_remote = |entity| world.role(world.handle_for_key(entity)) == Some(Role::Remote);
            self.change(
                |effect| effect.flags & (RAISED | CONFIRMED) == 0 && !is_remote(effect.entity),
                CANCELLED,
                0,
            );
        }
    }

    /// Offers `tell` each new or cancelled effect, with its position in the log and whether it is
    /// cancelled. One that `tell` turns down is offered again next frame. No replay will start
    /// before `confirmed`.
    pub fn report(
        &mut self,
        confirmed: TickNumber,
        mut tell: impl FnMut(&MessageHeader, usize, bool) -> bool,
    ) {
        let heard_through = self.heard_through;
        self.change(
            |effect| effect.tick <= heard_through.min(confirmed) && effect.flags & CONFIRMED == 0,
            CANCELLED,
            0,
        );
        for position in 0..self.log.len() {
            let effect = self.log.header_mut(position);
            let is_reported = effect.flags & REPORTED != 0;
            let is_cancelled = effect.flags & CANCELLED != 0;
            // The game hears of a new effect, and of the cancelling of one that it has heard of.
            let is_news = is_reported == is_cancelled;
            if is_news && !tell(effect, position, is_cancelled) {
                continue;
            }
            let is_settled =
                is_cancelled || (effect.flags & CONFIRMED != 0 && effect.tick <= confirmed);
            effect.flags |= if is_settled { SETTLED } else { REPORTED };
        }
    }

    fn newest_tick(&self) -> TickNumber {
        self.log
            .iter()
            .map(|(effect, _)| effect.tick)
            .max()
            .unwrap_or(TickNumber(0))
    }

    /// The first entry like `effect` that does not have `flag` yet. Failing that, the first
    /// unconfirmed one of an earlier tick that `may_move`.
    fn find(
        &mut self,
        world: &World,
        effect: &MessageHeader,
        flag: u16,
        may_move: impl Fn(&MessageHeader) -> bool,
    ) -> Option<&mut MessageHeader> {
        let doubted_through = self.doubted_through.max(self.patient_until);
        let is_open = |other: &MessageHeader| {
            other.record == effect.record && other.flags & (CANCELLED | SETTLED) == 0
        };
        let open = || {
            self.log
                .iter()
                .map(|(other, _)| other)
                .enumerate()
                .filter(|(_, other)| is_open(other))
        };
        let is_same = |other: Entity| {
            other == effect.entity
                || world.handle_for_key(other) == world.handle_for_key(effect.entity)
        };
        // A spawn that moved has another key, and one that lived briefly leaves no trace of that.
        let is_alike = |other: Entity| {
            let is_spawn = |entity: Entity| entity.is_client_made() && !entity.is_local();
            is_same(other)
                || is_spawn(other)
                    && is_spawn(effect.entity)
                    && other.predicted_kind() == effect.entity.predicted_kind()
        };
        let same = open().find(|(_, other)| {
            other.tick == effect.tick && other.flags & flag == 0 && is_same(other.entity)
        });
        let (position, _) = same.or_else(|| {
            let is_earlier = |other: &MessageHeader| {
                other.tick < effect.tick
                    && other.tick <= doubted_through
                    && other.flags & CONFIRMED == 0
            };
            open().find(|(_, other)| is_earlier(other) && may_move(other) && is_alike(other.entity))
        })?;
        Some(self.log.header_mut(position))
    }

    /// Sets and clears flags in the unsettled entries that `applies` to.
    fn change(&mut self, applies: impl Fn(&MessageHeader) -> bool, set: u16, clear: u16) {
        for position in 0..self.log.len() {
            let effect = self.log.header_mut(position);
            if effect.flags & SETTLED == 0 && applies(effect) {
                effect.flags = effect.flags & !clear | set;
            }
        }
    }
}
