//! Predicted effects, each reported once however often its tick is stepped or confirmed.
//!
//! Two effects are the same if they share tick, type and entity; several such are matched in order.

use crate::Entity;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::{MessageHeader, MessageQueue, World};

/// The game has been told of it.
const REPORTED: u32 = 1;
/// The newest run of its tick raised it.
const RAISED: u32 = 2;
/// The server has it too.
const CONFIRMED: u32 = 4;
/// It did not happen after all.
const CANCELLED: u32 = 8;
/// Nothing more will be said of it.
const SETTLED: u32 = 16;

stored! {
    pub(in crate::client) struct Effects(sizes: &Sizes, capacity: usize) {
        parts {
            pub log: MessageQueue(sizes, sizes.with_effects(capacity)),
        }
        values {
            serial: u32 = 0,
            /// All of the server's effects up to this tick have come.
            pub heard_through: TickNumber = TickNumber::MIN,
        }
    }
}

impl Effects<'_> {
    pub fn reset(&mut self) {
        self.change(|_| true, CANCELLED, 0);
        self.heard_through = TickNumber::MIN;
    }

    pub fn forget_settled(&mut self) {
        self.log.retain(|effect| effect.flags & SETTLED == 0);
    }

    pub fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }

    /// Takes what the step just raised.
    pub fn take_raised(&mut self, world: &mut World, is_wanted: bool) {
        for (effect, counts) in world.effects.iter().filter(|_| is_wanted) {
            let entity =
                if effect.player == world.me { Entity::from_bits(effect.alias) } else { effect.entity };
            let effect = MessageHeader {
                entity,
                flags: if entity.is_local() { RAISED | CONFIRMED } else { RAISED },
                ..effect
            };
            if let Some(position) = self.find(&effect, RAISED) {
                self.log.header_mut(position).flags |= RAISED;
                continue;
            }
            let alias = self.next_serial();
            if self.log.push_copy(MessageHeader { alias, ..effect }, counts) {
                self.log.open(&world.layout, self.log.len() - 1);
            } else {
                // The server's copy will be reported instead.
                world.dropped_effects += 1;
            }
        }
        world.effects.truncate(0);
    }

    /// Whether an effect from the server was predicted, and so needs no report of its own.
    pub fn confirm(&mut self, effect: &MessageHeader) -> bool {
        self.find(effect, CONFIRMED)
            .map(|position| self.log.header_mut(position).flags |= CONFIRMED)
            .is_some()
    }

    pub fn begin_replay(&mut self, after: TickNumber) {
        self.change(|effect| effect.tick > after, 0, RAISED);
    }

    pub fn end_replay(&mut self) {
        self.change(|effect| effect.flags & (RAISED | CONFIRMED) == 0, CANCELLED, 0);
    }

    /// Offers `tell` each new or cancelled effect, with its position in the log and whether it is cancelled.
    /// One that `tell` turns down is offered again next frame. No replay will start before `confirmed`.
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
            let (is_reported, is_cancelled) = (effect.flags & REPORTED != 0, effect.flags & CANCELLED != 0);
            // The game hears of a new effect, and of the cancelling of one that it has heard of.
            let is_news = is_reported == is_cancelled;
            if is_news && !tell(effect, position, is_cancelled) {
                continue;
            }
            let is_settled = is_cancelled || (effect.flags & CONFIRMED != 0 && effect.tick <= confirmed);
            effect.flags |= if is_settled { SETTLED } else { REPORTED };
        }
    }

    /// The first entry like `effect` that does not have `flag` yet.
    fn find(&self, effect: &MessageHeader, flag: u32) -> Option<usize> {
        let key = |effect: &MessageHeader| (effect.tick, effect.record, effect.entity);
        self.log.iter().position(|(other, _)| {
            key(&other) == key(effect) && other.flags & (flag | CANCELLED | SETTLED) == 0
        })
    }

    /// Sets and clears flags in the unsettled entries that `applies` to.
    fn change(&mut self, applies: impl Fn(&MessageHeader) -> bool, set: u32, clear: u32) {
        for position in 0..self.log.len() {
            let effect = self.log.header_mut(position);
            if effect.flags & SETTLED == 0 && applies(effect) {
                effect.flags = effect.flags & !clear | set;
            }
        }
    }
}
