//! Messages that are sent once, in the room that all else leaves. A message that is declared
//! [`unreliable`](crate::Shape::unreliable) turns this on.

use crate::Error;
use crate::bits::{Reader, Writer};
use crate::client::hooks::ClientHooks;
use crate::client::{Client, ClientConfig};
use crate::connection::{Bulk, Inbound, Lane, LaneKind, Mailbox, Outbound};
use crate::features::state::Inboxes;
use crate::schema::{Group, Kind, Layout, Row, Sizes};
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::{Storage, stored};
use crate::time::{Micros, TickNumber};
use crate::world::{Draft, MessageHeader, MessageQueue, Payload};

/// One that has found no room for a tenth of a second is dropped.
const LIFETIMES_PER_SECOND: u32 = 10;
/// What a packet of these alone may need beside them.
const PACKET_BYTES: usize = 32;
/// What must still fit behind the lane.
const END_BITS: usize = 2;
const SERIAL_BITS: u32 = 16;

static LANE: LaneKind = LaneKind {
    get: |states| Some(states.unreliable.as_ref()?),
    get_mut: |states| Some(states.unreliable.as_mut()?),
};

stored! {
    pub(crate) struct Unreliable(cells: usize, capacity: usize) {
        parts {
            /// Each one's `alias` is the most bytes that it takes.
            pub outgoing: MessageQueue(cells, capacity),
            pub incoming: MessageQueue(cells, capacity),
        }
        values {
            /// Packets with such messages are numbered, since a link can deliver one twice.
            sent: u16 = 0,
            newest: u16 = 0,
            /// A bit for each packet that has come, counting back from the newest.
            seen: u32 = 0,
        }
    }
}

impl Unreliable<'_> {
    /// Makes room for one more, at the cost of the oldest, and returns its header.
    pub fn admit(&mut self, layout: &Layout, header: MessageHeader) -> MessageHeader {
        self.outgoing.pop(usize::from(self.outgoing.room() == 0));
        MessageHeader {
            alias: Bulk::of(layout.cells(header.kind(layout))).bytes as u32,
            ..header
        }
    }

    /// Notes a packet's number. Returns whether it is known to be new.
    fn is_new(&mut self, serial: u16) -> bool {
        let ahead = serial.wrapping_sub(self.newest) as i16;
        if ahead > 0 || self.seen == 0 {
            self.seen = self.seen.checked_shl(ahead as u32).unwrap_or(0) | 1;
            self.newest = serial;
            return true;
        }
        let bit = 1_u32.checked_shl(ahead.unsigned_abs().into()).unwrap_or(0);
        let is_new = bit & !self.seen != 0;
        self.seen |= bit;
        is_new
    }
}

/// Shows `visit` each message of a packet that has any. It must read or skip the cells.
fn read_all(
    from: &mut Reader,
    layout: &Layout,
    visit: &mut dyn FnMut(&mut Reader, &Kind),
) -> Option<()> {
    loop {
        let kind = &layout.records()[from.below(layout.records().len())?];
        (kind.is_unreliable() && !from.is_overrun()).then_some(())?;
        visit(from, kind);
        if !from.flag() {
            return Some(());
        }
    }
}

impl Lane for Unreliable<'_> {
    fn has_due(&self) -> bool {
        false
    }

    fn spare(&self) -> Option<usize> {
        let (header, _) = self.outgoing.get(0)?;
        Some(header.alias as usize + PACKET_BYTES)
    }

    /// A tick's first packet is for its inputs or entities.
    fn write(&mut self, out: &mut Writer, packet: &mut Outbound) {
        let (layout, room) = (&packet.world.layout, packet.room);
        let lifetime = layout.tick_rate.div_ceil(LIFETIMES_PER_SECOND);
        let oldest = room.tick - i64::from(lifetime) - packet.world.send_interval.ticks();
        self.outgoing.retain(|header| header.tick >= oldest);
        let end = room.end.min(out.capacity().saturating_sub(END_BITS));
        let mut is_first = true;
        while let Some((header, counts)) = self.outgoing.get(0).filter(|_| !room.is_first) {
            let (mark, before) = (out.mark(), out.bits());
            out.flag(true);
            if is_first {
                out.put(self.sent.into(), SERIAL_BITS);
            }
            out.small(header.record.into());
            let cells = layout.cells(header.kind(layout));
            Row::write_all(out, cells, &counts[..cells.len()]);
            if out.bits() > end {
                out.rewind(mark);
                break;
            }
            packet.meter.message(header.record, out.bits() - before);
            self.outgoing.pop(1);
            is_first = false;
        }
        self.sent = self.sent.wrapping_add((!is_first).into());
        out.flag(false);
    }

    fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()> {
        if !from.flag() {
            return Some(());
        }
        from.skip(SERIAL_BITS);
        read_all(from, layout, &mut |from, kind| {
            Row::skip_all(from, layout.cells(kind))
        })
    }

    fn take(&mut self, from: &mut Reader, packet: &mut Inbound) -> bool {
        if !from.flag() {
            return false;
        }
        let is_new = self.is_new(from.take(SERIAL_BITS) as u16);
        let layout = packet.layout;
        read_all(from, layout, &mut |from, kind| {
            let (cells, before) = (layout.cells(kind), from.bits());
            let header = MessageHeader::new(kind, packet.tick.min(packet.latest));
            let Some(counts) = is_new.then(|| self.incoming.push(header)).flatten() else {
                return Row::skip_all(from, cells);
            };
            Row::read_all(from, cells, &mut counts[..cells.len()]);
            self.incoming.open(layout, self.incoming.len() - 1);
            packet.meter.message(header.record, from.bits() - before);
        });
        is_new
    }

    fn answered(&mut self, _: Micros) {}

    fn lose_all(&mut self) {}

    fn queued(&self) -> usize {
        0
    }

    fn end(&self) -> Option<u32> {
        None
    }

    fn has_all_before(&self, _: u32) -> bool {
        true
    }

    fn restart(&mut self, _: TickNumber) {
        self.outgoing.truncate(0);
        self.incoming.truncate(0);
        self.seen = 0;
    }

    fn forget_outgoing(&mut self) {
        self.outgoing.truncate(0);
    }
}

impl Mailbox for Unreliable<'_> {
    fn group(&self) -> Group {
        Group::Message
    }

    fn header(&self, nth: usize) -> Option<MessageHeader> {
        self.incoming.get(nth).map(|(header, _)| header)
    }

    fn payload<'m>(&'m self, nth: usize, layout: &Layout, _: &'m Inboxes) -> Option<Payload<'m>> {
        self.incoming.payload(layout, nth)
    }

    fn words_mut<'m>(&'m mut self, _: &'m mut Inboxes) -> &'m mut [i32] {
        self.incoming.counts_mut(0)
    }

    fn pop(&mut self, count: usize) {
        self.incoming.pop(count);
    }
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, config: &ClientConfig) -> u64 {
        Unreliable::size(sizes.message_cells, config.message_queue)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let lane = Unreliable::new(sizes.message_cells, client.config.message_queue, storage);
        client.lanes.states.unreliable = Some(lane);
        client.lanes.add(&LANE);
    }

    fn send(
        &self,
        client: &mut Client,
        header: MessageHeader,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        let lane = client
            .lanes
            .states
            .unreliable
            .as_mut()
            .filter(|_| draft.kind.is_unreliable())?;
        let layout = &client.world.layout;
        let header = lane.admit(layout, header);
        Some(lane.outgoing.push_words(layout, header, draft.fill))
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        config.players as u64 * Unreliable::size(sizes.message_cells, config.message_queue)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        for seat in server.seats.all.iter_mut() {
            let lane = Unreliable::new(sizes.message_cells, server.config.message_queue, storage);
            seat.lanes.states.unreliable = Some(lane);
            seat.lanes.add(&LANE);
        }
    }
}
