//! Predicted effects, each reported once however often its tick is stepped or confirmed.
//!
//! Two effects are one happening if they share tick, type and entity, and their values are alike.
//! One that was predicted for a tick where it did not happen also matches a later one, if its input
//! may have come late.

use super::likeness::distance;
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

/// How near an effect must be to a predicted one. The best matches are made first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Match {
    Exact,
    Alike,
    /// Alike, and of a later tick.
    Moved,
}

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

    /// Takes what the step just `raised`. The server's state is known through `confirmed`. Returns how
    /// many found no room; the server's copies of those will be reported instead.
    pub fn take_raised(
        &mut self,
        world: &World,
        raised: &mut MessageQueue,
        confirmed: TickNumber,
    ) -> u64 {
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
        for position in 0..raised.len() {
            raised.open(&world.layout, position);
            let effect = raised.header_mut(position);
            if effect.spawner == world.me {
                effect.entity = Entity::from_bits(effect.alias);
            }
        }
        let is_dropped = |other: &MessageHeader| other.flags & RAISED == 0 || other.tick <= judged;
        self.pair_up(world, (raised, 0), RAISED, &is_dropped);

        let mut dropped = 0;
        for (effect, words) in raised.iter() {
            let is_local = effect.entity.is_local();
            // The server has sent all of that tick's effects already.
            let is_told = effect.tick <= self.heard_through && !is_local;
            if effect.flags & MessageHeader::KNOWN == 0 && !is_told {
                let row = self.add(effect, is_local);
                dropped += u64::from(row.map(|row| row.copy_from_slice(words)).is_none());
            }
        }
        dropped
    }

    /// Adds an effect to report, and returns the room for its words. One that `is_sure` is never
    /// cancelled.
    pub fn add(&mut self, effect: MessageHeader, is_sure: bool) -> Option<&mut [i32]> {
        let alias = self.next_serial();
        let flags = if is_sure { RAISED | CONFIRMED } else { RAISED };
        self.log.push(MessageHeader {
            alias,
            flags,
            ..effect
        })
    }

    /// Numbers the effects that are new in `inbox`. It marks as known those that were predicted, and
    /// those from before the tick `fresh_from`, which are stale.
    pub fn confirm(&mut self, world: &World, inbox: &mut MessageQueue, fresh_from: TickNumber) {
        let is_new = |&position: &usize| {
            inbox
                .get(position)
                .is_some_and(|(it, _)| it.flags & EXAMINED == 0)
        };
        let first = (0..inbox.len())
            .rev()
            .take_while(is_new)
            .last()
            .unwrap_or(inbox.len());
        // The lane keeps their order, so the server has raised none like them in the ticks before.
        self.pair_up(world, (inbox, first), CONFIRMED, &|_| true);
        for position in first..inbox.len() {
            let effect = inbox.header_mut(position);
            effect.alias = self.next_serial();
            effect.flags |= EXAMINED;
            if effect.tick < fresh_from {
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

    /// Gives `flag` to each entry that one of `others`, from the `first` on, stands for, and marks that
    /// one as known. An entry that `may_move` also matches one of a later tick.
    fn pair_up(
        &mut self,
        world: &World,
        (others, first): (&mut MessageQueue, usize),
        flag: u16,
        may_move: &dyn Fn(&MessageHeader) -> bool,
    ) {
        if first == others.len() {
            return;
        }
        let doubted_through = self.doubted_through.max(self.patient_until);
        for how in [Match::Exact, Match::Alike, Match::Moved] {
            for position in 0..self.log.len() {
                let Some(ours @ (header, _)) = self.log.get(position) else {
                    break;
                };
                let is_free = match how {
                    Match::Exact | Match::Alike => header.flags & flag == 0,
                    Match::Moved => {
                        header.flags & CONFIRMED == 0
                            && header.tick <= doubted_through
                            && may_move(&header)
                    }
                };
                if !is_free || header.flags & (CANCELLED | SETTLED) != 0 {
                    continue;
                }
                let ranked = (first..others.len()).filter_map(|at| {
                    let theirs = others.get(at)?;
                    Some((theirs.0.tick, rank(world, how, ours, theirs)?, at))
                });
                if let Some((.., at)) = ranked.min() {
                    let other = others.header_mut(at);
                    other.flags |= MessageHeader::KNOWN;
                    let entry = self.log.header_mut(position);
                    entry.tick = other.tick;
                    entry.flags |= flag;
                    if flag == RAISED {
                        entry.entity = other.entity;
                    }
                }
            }
        }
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

/// How well another effect matches ours in that way, if it does. Less is better.
fn rank(
    world: &World,
    how: Match,
    (ours, our_words): (MessageHeader, &[i32]),
    (theirs, their_words): (MessageHeader, &[i32]),
) -> Option<u32> {
    let is_in_time = if how == Match::Moved {
        ours.tick < theirs.tick
    } else {
        ours.tick == theirs.tick
    };
    if !is_in_time || ours.record != theirs.record || theirs.flags & MessageHeader::KNOWN != 0 {
        return None;
    }
    // A spawn that moved has another key, and one that lived briefly leaves no trace of that.
    let is_spawn = |entity: Entity| entity.is_client_made() && !entity.is_local();
    let is_of_one_entity = ours.entity == theirs.entity
        || world.handle_for_key(ours.entity) == world.handle_for_key(theirs.entity)
        || how == Match::Moved
            && is_spawn(ours.entity)
            && is_spawn(theirs.entity)
            && ours.entity.predicted_kind() == theirs.entity.predicted_kind();
    let cells = world.layout.cells(ours.kind(&world.layout));
    let distance = is_of_one_entity.then(|| distance(world, cells, our_words, their_words))??;
    // The bits of positive floats sort as the floats do.
    (how != Match::Exact || distance == 0.0).then_some(distance.to_bits())
}
