//! Predicted effects, each reported once however often its tick is stepped or confirmed.
//!
//! Two effects are the same if they share tick, type and entity; several such are matched in order.

use super::events::{Entry, Events};
use crate::Entity;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::Tick;
use crate::world::{Note, Notes, World};

const REPORTED: u32 = 1;
/// The present version of the past has it.
const RAISED: u32 = 2;
/// The server has it too.
const CONFIRMED: u32 = 4;
const CANCELLED: u32 = 8;
/// Nothing more will be said of it.
const SETTLED: u32 = 16;

stored! {
    pub(super) struct Effects(sizes: &Sizes, capacity: usize) {
        parts {
            pub log: Notes(sizes, if sizes.has_effects { capacity } else { 0 }),
        }
        values {
            serial: u32 = 0,
            /// All of the server's effects up to this tick have come.
            pub heard_through: Tick = Tick::MIN,
        }
    }
}

impl Effects<'_> {
    pub fn reset(&mut self) {
        self.change(|_| true, CANCELLED, 0);
        self.heard_through = Tick::MIN;
    }

    pub fn forget_settled(&mut self) {
        self.log.retain(|note| note.flags & SETTLED == 0);
    }

    pub fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }

    /// Takes what the step just raised.
    pub fn take_raised(&mut self, world: &mut World, is_wanted: bool) {
        for (note, counts) in world.effects.iter().filter(|_| is_wanted) {
            let entity = if note.player == world.me { Entity::from_bits(note.alias) } else { note.entity };
            let note =
                Note { entity, flags: if entity.is_local() { RAISED | CONFIRMED } else { RAISED }, ..note };
            if let Some(position) = self.find(&note, RAISED) {
                self.log.note_mut(position).flags |= RAISED;
                continue;
            }
            let alias = self.next_serial();
            if self.log.push_copy(Note { alias, ..note }, counts) {
                self.log.open(&world.layout, self.log.len() - 1);
            } else {
                // The server's copy will be reported instead.
                world.dropped_effects += 1;
            }
        }
        world.effects.truncate(0);
    }

    /// Whether an effect from the server was predicted, and so needs no report of its own.
    pub fn confirm(&mut self, note: &Note) -> bool {
        self.find(note, CONFIRMED).map(|position| self.log.note_mut(position).flags |= CONFIRMED).is_some()
    }

    pub fn begin_replay(&mut self, after: Tick) {
        self.change(|note| note.tick > after, 0, RAISED);
    }

    pub fn end_replay(&mut self) {
        self.change(|note| note.flags & (RAISED | CONFIRMED) == 0, CANCELLED, 0);
    }

    /// Reports new and cancelled effects. `confirmed` is the tick before which no replay will start.
    pub fn report(&mut self, events: &mut Events, confirmed: Tick) {
        let heard_through = self.heard_through;
        self.change(
            |note| note.tick <= heard_through.min(confirmed) && note.flags & CONFIRMED == 0,
            CANCELLED,
            0,
        );
        for position in 0..self.log.len() {
            let note = self.log.note_mut(position);
            let (is_reported, is_cancelled) = (note.flags & REPORTED != 0, note.flags & CANCELLED != 0);
            if is_reported == is_cancelled
                && !events.push(Entry::predicted_effect(note, position, is_cancelled))
            {
                continue;
            }
            let is_settled = is_cancelled || (note.flags & CONFIRMED != 0 && note.tick <= confirmed);
            note.flags |= if is_settled { SETTLED } else { REPORTED };
        }
    }

    /// The first entry like `note` that does not have `flag` yet.
    fn find(&self, note: &Note, flag: u32) -> Option<usize> {
        let key = |note: &Note| (note.tick, note.record, note.entity);
        self.log.iter().position(|(other, _)| {
            key(&other) == key(note) && other.flags & (flag | CANCELLED | SETTLED) == 0
        })
    }

    fn change(&mut self, applies: impl Fn(&Note) -> bool, set: u32, clear: u32) {
        for position in 0..self.log.len() {
            let note = self.log.note_mut(position);
            if note.flags & SETTLED == 0 && applies(note) {
                note.flags = note.flags & !clear | set;
            }
        }
    }
}
