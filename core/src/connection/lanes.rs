//! Shares a packet among a connection's lanes, in the same way on both sides.

use super::{Inbound, Lane, Outbound, Room};
use crate::bits::{Reader, Writer};
use crate::features::state::LaneStates;
use crate::schema::Layout;
use crate::time::{MILLISECOND, Micros, TickNumber};
use crate::wire::{Ends, MAX_LANES};

/// A packet may overtake another by this much, beyond the link's jitter.
const REORDERING: Micros = 5 * MILLISECOND;
/// A side that closes sends its last messages so often, against loss. At 5% of that, one 200 KB
/// message in 400 then fails to arrive.
const FAREWELL_COPIES: u8 = 4;

/// Finds one feature's lane among the [`LaneStates`].
pub(crate) struct LaneKind {
    pub get: for<'l> fn(&'l LaneStates<'_>) -> Option<&'l dyn Lane>,
    pub get_mut: for<'l> fn(&'l mut LaneStates<'_>) -> Option<&'l mut dyn Lane>,
}

/// What a side that closes sends next.
pub(crate) enum Farewell {
    /// A goodbye goes first too, since the messages may fill the path's queue.
    Goodbye(Ends),
    Messages,
    /// Only the last goodbyes are left.
    Done,
}

#[derive(Default)]
pub(crate) struct Lanes<'a> {
    pub states: LaneStates<'a>,
    /// In the order in which packets have them, which is that of the features.
    pub kinds: heapless::Vec<&'static LaneKind, MAX_LANES>,
    /// How many copies of the last messages have been begun.
    pub farewell_copies: u8,
}

impl Lanes<'_> {
    pub fn add(&mut self, kind: &'static LaneKind) {
        self.kinds.extend([kind]);
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    pub fn get(&self, number: usize) -> Option<&dyn Lane> {
        (self.kinds.get(number)?.get)(&self.states)
    }

    pub fn get_mut(&mut self, number: usize) -> Option<&mut dyn Lane> {
        (self.kinds.get(number)?.get_mut)(&mut self.states)
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Lane> {
        (0..).map_while(|number| self.get(number))
    }

    pub fn each(&mut self, mut visit: impl FnMut(&mut dyn Lane)) {
        let mut number = 0;
        while let Some(lane) = self.get_mut(number) {
            visit(lane);
            number += 1;
        }
    }

    /// Whether any message is unsent or lost.
    pub fn has_due(&self) -> bool {
        self.iter().any(Lane::has_due)
    }

    /// Whether so many bytes would take a message that is sent only if there is room to spare.
    pub fn has_spare_for(&self, room: usize) -> bool {
        self.iter()
            .filter_map(Lane::spare)
            .any(|bytes| bytes <= room)
    }

    /// Gives each lane its turn. One leaves half of the room if a later one wants a share.
    pub fn write(&mut self, out: &mut Writer, packet: &mut Outbound) {
        let room = packet.room;
        for number in 0..self.len() {
            let is_shared = self.iter().skip(number + 1).any(Lane::wants_share);
            let middle = out.bits().midpoint(room.end.min(out.capacity()));
            packet.room = if is_shared {
                Room {
                    end: middle.min(room.end),
                    ..room
                }
            } else {
                room
            };
            if let Some(lane) = self.get_mut(number) {
                lane.write(out, packet);
            }
        }
    }

    /// Reads past the lanes of a packet, to see whether they are well formed. The caller checks the
    /// body too, so that a bad packet changes nothing.
    pub fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()> {
        self.iter().try_for_each(|lane| lane.check(from, layout))
    }

    /// Takes the lanes of a packet that was checked. Returns whether they had anything new.
    pub fn take(&mut self, from: &mut Reader, packet: &mut Inbound) -> bool {
        let mut has_news = false;
        self.each(|lane| has_news |= lane.take(from, packet));
        has_news
    }

    /// Notes that the peer has answered a packet that was sent at `sent_at`. What was sent well
    /// before that, and is still unacknowledged, is lost and becomes due again. This needs no timer
    /// (it is RACK, RFC 8985), so an outage or a long queue causes no needless repeats.
    pub fn answered(&mut self, sent_at: Micros, jitter: Micros) {
        self.each(|lane| lane.answered(sent_at - REORDERING - jitter));
    }

    /// Begins a session at `tick`. The messages that wait to be sent are kept.
    pub fn restart(&mut self, tick: TickNumber) {
        self.farewell_copies = 0;
        self.each(|lane| lane.restart(tick));
    }

    /// Drops every message that is unsent or unacknowledged.
    pub fn forget_outgoing(&mut self) {
        self.each(|lane| lane.forget_outgoing());
    }

    /// Drops every message, in both directions.
    pub fn clear(&mut self) {
        self.forget_outgoing();
        self.restart(TickNumber(0));
    }

    /// None if the peer has acknowledged all that it should wait for.
    pub fn ends(&self) -> Option<Ends> {
        let mut ends = Ends::default();
        debug_assert!(
            self.iter()
                .skip(ends.0.len())
                .all(|lane| lane.end().is_none()),
            "a goodbye has no place for this lane"
        );
        self.iter()
            .zip(&mut ends.0)
            .for_each(|(lane, end)| *end = lane.end());
        ends.0.iter().any(Option::is_some).then_some(ends)
    }

    /// Whether all has come that the peer had queued up to there.
    pub fn has_all_before(&self, ends: Ends) -> bool {
        self.iter()
            .zip(ends.0)
            .all(|(lane, end)| end.is_none_or(|end| lane.has_all_before(end)))
    }

    /// For a side that closes. It hears no more acknowledgements, so it sends its last messages all
    /// at once.
    pub fn next_farewell(&mut self) -> Farewell {
        let Some(ends) = self.ends() else {
            return Farewell::Done;
        };
        let is_first = self.farewell_copies == 0;
        if is_first || !self.has_due() {
            if self.farewell_copies >= FAREWELL_COPIES {
                return Farewell::Done;
            }
            self.farewell_copies += 1;
            self.each(|lane| lane.resend_all());
        }
        if is_first {
            Farewell::Goodbye(ends)
        } else {
            Farewell::Messages
        }
    }
}
