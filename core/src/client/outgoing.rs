//! Input and packets to the server.

use super::Client;
use super::observer::Happening;
use crate::connection::{
    Bulk, Farewell, HEADER_BYTES, Outbound, Reliable, Room, SAFE_PACKET, Status, lane_bits,
    least_packet,
};
use crate::observer::Observed;
use crate::schema::{Group, write_row};
use crate::time::Micros;
use crate::wire::{Addressing, Control, TINY_BELOW, UpHeader, Welcome, Writer, packet_room};
use crate::{AnyRecord, Disconnect, Error};

/// The most packets that a frame sends for messages, beyond the one for its input.
const MESSAGE_PACKETS: u8 = 12;

impl Client<'_> {
    /// Gives this frame's input. It is held until the next call. A button that turns true is one
    /// press, and a summed field adds to what was given before. Both are ignored while not
    /// connected.
    pub fn set_input<I: AnyRecord>(&mut self, input: &I) -> Result<(), Error> {
        self.world.layout.find::<I>(Group::Input)?;
        self.set_input_words(|row| write_row(input, row))
    }

    pub(crate) fn set_input_words(&mut self, fill: impl FnOnce(&mut [i32])) -> Result<(), Error> {
        let is_playing = self.player().is_some();
        let has_press = self.prediction.inputs.set(
            &self.world.layout,
            is_playing.then_some(self.prediction.tick + 1),
            fill,
        )?;
        self.tell(|hooks, client| hooks.set_input(client, has_press));
        self.prediction.inputs.hold(&self.world.layout, is_playing);
        self.observe(Happening::Input);
        Ok(())
    }

    /// Writes the next packet to send into `buffer`, which must hold the packet limit.
    /// Call it after each update until it gives none.
    pub fn poll_packet<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, Error> {
        self.require_idle("poll_packet")?;
        let buffer = packet_room(buffer, self.config.packet_limit)?;
        let packet = self.write_packet(buffer).map(|len| &buffer[..len]);
        packet
            .into_iter()
            .for_each(|packet| self.stats.sent.count(packet.len()));
        self.observe(Happening::Polled(packet.unwrap_or_default()));
        Ok(packet)
    }

    #[inline(never)]
    fn write_packet(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let now = self.clock.now?;
        if let Some(session) = self.farewell {
            match self.lanes.next_farewell() {
                Farewell::Goodbye(ends) => {
                    let goodbye = Control::Goodbye {
                        tag: session.tag,
                        reason: Disconnect::Left,
                        after: Some(ends),
                    };
                    return Some(goodbye.write::<false>(buffer));
                }
                Farewell::Messages => return Some(self.write_inputs(now, session, buffer)),
                Farewell::Done => {}
            }
        }
        let after = self.farewell.and_then(|_| self.lanes.ends());
        let limits = self
            .config
            .limits(&self.world.layout, self.observer.get().is_some());
        let control = self
            .connection
            .next_control(now, self.world.layout.hash, limits, after);
        if let Some(Control::Hello(hello)) = control {
            self.uplink.asked(now, hello.repeat);
        }
        let has_due =
            self.lanes.has_due() || self.lanes.has_spare_for(self.uplink.congestion.credit());
        let has_more = self.has_new_input || (self.message_packets > 0 && has_due);
        // On a narrow path the inputs use up all credit, so one packet of messages may overdraw it.
        let is_owed = !self.has_new_input && self.message_packets == MESSAGE_PACKETS;
        Some(match (control, self.connection.session()) {
            (Some(control), _) => control.write::<false>(buffer),
            (None, Some(&session))
                if has_more
                    && !self.prediction.inputs.ticks().is_empty()
                    && (is_owed || self.uplink.has_room(now)) =>
            {
                self.write_inputs(now, session.addressing(), buffer)
            }
            _ => return None,
        })
    }

    /// A tick's first packet has its inputs and short messages. Any others are for the messages
    /// that are left.
    fn write_inputs(&mut self, now: Micros, session: Addressing, buffer: &mut [u8]) -> usize {
        let layout = &self.world.layout;
        let inputs = &self.prediction.inputs;
        let tick = self.prediction.tick;
        let is_first = core::mem::take(&mut self.has_new_input);
        // A join can start over, and a message that had gone with the first try would then come
        // twice.
        let has_joined = self.connection.status() != Status::Connecting;
        self.message_packets = if is_first {
            MESSAGE_PACKETS * u8::from(has_joined)
        } else {
            self.message_packets.saturating_sub(1)
        };
        let limit = SAFE_PACKET
            .max(least_packet(layout) + HEADER_BYTES)
            .min(session.packet_limit.into())
            .min(buffer.len());
        let mut out = Writer::new(&mut buffer[..limit]);
        let before_input = out.capacity() - 8 * (Bulk::of(layout.input_cells()).bytes + 1);
        let is_tiny = limit < TINY_BELOW;
        let spare = before_input.saturating_sub(8 * HEADER_BYTES);
        session.tag.write(&mut out);
        let mut header = UpHeader {
            era: self.connection.era,
            epoch: inputs.epoch,
            tick,
            acks: self.replica.receipts.acks(now),
        };
        if is_tiny && !is_first {
            header.acknowledge_nothing(session.send_interval);
        }
        let after_tag = out.mark();
        header.write(
            &mut out,
            session.send_interval,
            if is_first { spare / 4 } else { 0 },
        );
        if is_tiny && is_first && out.bits() + lane_bits(layout.records()) > before_input {
            out.rewind(after_tag);
            header.make_lean(session.send_interval);
            header.write(&mut out, session.send_interval, 0);
        }
        let credit = if self.farewell.is_some() {
            limit
        } else {
            self.uplink.congestion.credit()
        };
        let affordable = 8 * credit.max(2 * HEADER_BYTES);
        let end = match (has_joined, is_first) {
            (false, _) => 0,
            // An acknowledgement needs room to say how much of a split message has come.
            (true, true) if is_tiny => before_input.saturating_sub(lane_bits(layout.records())),
            (true, true) => (out.bits() + spare / 2).min(affordable),
            (true, false) if is_tiny => before_input - Reliable::LAST_END_BITS,
            (true, false) => (before_input - Reliable::END_BITS).min(affordable),
        };
        let room = Room {
            now,
            tick,
            end,
            is_first,
        };
        self.lanes.write(
            &mut out,
            &mut Outbound {
                world: &self.world,
                room,
                meter: &mut Observed(None),
            },
        );
        let most = if is_first {
            self.uplink.inputs_per_packet(tick, layout.tick_rate)
        } else {
            1
        };
        inputs.write(&mut out, layout, self.uplink.heard, most);
        let len = out.finish();
        self.uplink.sent(now, tick, len);
        len
    }

    /// Leaves the match. Send the packets that follow, which hold all unacknowledged messages,
    /// and then a goodbye.
    pub fn close(&mut self) -> Result<(), Error> {
        self.require_idle("close")?;

        if self.player().is_some() && !self.prediction.inputs.ticks().is_empty() {
            self.farewell = self.connection.session().map(Welcome::addressing);
        }
        self.connection.end(Disconnect::Left, true);
        self.observe(Happening::Close);
        Ok(())
    }

    /// Joins afresh, as a new player. Messages that the old connection had not delivered are
    /// dropped.
    pub fn reconnect(&mut self) -> Result<(), Error> {
        self.require_idle("reconnect")?;

        self.connection.restart();
        self.farewell = None;
        self.lanes.forget_outgoing();
        self.observe(Happening::Reconnect);
        Ok(())
    }
}
