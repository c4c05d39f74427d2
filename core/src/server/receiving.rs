//! Packets from clients.

use super::Server;
use super::seat::Offer;
use crate::log::log;
use crate::time::{Micros, bounded, time_of};
use crate::wire::{Control, Dropped, Hello, PROTOCOL_VERSION, Reader, Tag, Terms, UpHeader, check_fit};
use crate::{Disconnect, Error, Peer, Player};

impl Server<'_> {
    /// Takes a packet that arrived from `peer` at `now`. A bad one changes nothing and is counted.
    pub fn receive(&mut self, now: Micros, peer: Peer, packet: &[u8]) -> Result<(), Error> {
        self.require_idle("receive")?;
        let now = bounded(now);
        self.now = if self.last_update.is_some() { self.now.max(now) } else { now };
        let mut from = Reader::new(packet);
        let taken = match Tag::read(&mut from) {
            _ if packet.len() < 4 || packet.len() > self.config.packet_limit => Err(Dropped::Malformed),
            Tag::NONE => self.take_control(now, peer, &mut from),
            tag => self.take_inputs(now, peer, tag, from, packet.len()),
        };
        taken.unwrap_or_else(|cause| self.stats.drops.count(cause));
        Ok(())
    }

    fn take_control(&mut self, now: Micros, peer: Peer, from: &mut Reader) -> Result<(), Dropped> {
        let ours = self.world.layout.hash;
        let (nonce, reason) = match Control::read::<true>(from).ok_or(Dropped::Malformed)? {
            Control::OtherVersion { nonce, version } => {
                (nonce, Disconnect::VersionMismatch { client: version, server: PROTOCOL_VERSION })
            }
            Control::Hello(hello) if hello.schema != ours => {
                (hello.nonce, Disconnect::SchemaMismatch { client: hello.schema, server: ours })
            }
            Control::Hello(hello)
                if check_fit(&self.world.layout, hello.terms.packet_limit.into()).is_err() =>
            {
                return Err(Dropped::Malformed);
            }
            Control::Hello(hello) => match self.seat_for(peer) {
                Some(seat) if self.seats[seat].is_barred => return Err(Dropped::Refused),
                Some(seat) => {
                    self.offer(seat, now, hello);
                    return Ok(());
                }
                None => (hello.nonce, Disconnect::ServerFull),
            },
            Control::Goodbye { tag, .. } => {
                let player = self.player(peer).ok_or(Dropped::Foreign)?;
                let seat = &mut self.seats[player.index()];
                let ends =
                    seat.session.map_or(seat.offer.map(|offer| offer.tag), |session| Some(session.tag));
                return (ends == Some(tag)).then(|| seat.lose(Disconnect::Left)).ok_or(Dropped::Foreign);
            }
            Control::Welcome(_) | Control::Refusal { .. } => return Err(Dropped::Malformed),
        };
        log!(info, "refused {}: {}", peer, reason);
        self.reply(peer, Control::Refusal { nonce, reason });
        Err(Dropped::Refused)
    }

    fn seat_for(&mut self, peer: Peer) -> Option<usize> {
        let place = match self.find_peer(peer) {
            Ok(found) => return Some(self.peers[found][1] as usize),
            Err(place) => place,
        };
        let seat = self.seats.iter().position(|seat| seat.peer.is_none())?;
        self.seats[seat].peer = Some(peer);
        self.peers.copy_within(place..self.peer_count, place + 1);
        self.peers[place] = [peer.0, seat as u64];
        self.peer_count += 1;
        Some(seat)
    }

    pub(super) fn free_seat(&mut self, seat: usize) {
        (self.seats[seat].is_barred, self.seats[seat].is_kept) = (false, false);
        if let Some(Ok(place)) = self.seats[seat].peer.take().map(|peer| self.find_peer(peer)) {
            self.peers.copy_within(place + 1..self.peer_count, place);
            self.peer_count -= 1;
        }
    }

    fn offer(&mut self, seat: usize, now: Micros, hello: Hello) {
        self.next_sender = self.next_sender.min(seat);
        let seat = &mut self.seats[seat];
        let tag = match seat.offer {
            Some(offer) if offer.hello.nonce == hello.nonce => offer.tag,
            other => {
                let in_use = seat.session.map_or(Tag::NONE, |session| session.tag);
                let random = self.tags.next_u64()
                    ^ self.tags.clone().fork(u64::from(hello.nonce) ^ now as u64).next_u64();
                Tag::choose(random, [hello.old_tag, in_use, other.map_or(Tag::NONE, |offer| offer.tag)])
            }
        };
        seat.offer = Some(Offer { hello, tag, arrived: now, is_sent: false });
    }

    fn take_inputs(
        &mut self,
        now: Micros,
        peer: Peer,
        tag: Tag,
        mut from: Reader,
        bytes: usize,
    ) -> Result<(), Dropped> {
        let is_expected = |player: &Player| {
            let seat = &self.seats[player.index()];
            !seat.is_away || seat.offer.is_some()
        };
        let Some(player) = self.player(peer).filter(is_expected) else {
            self.reply(peer, Control::Goodbye { tag, reason: Disconnect::Forgotten });
            return Err(Dropped::Foreign);
        };
        let time = self.time(now);
        let (seat, world, layout) = (&mut self.seats[player.index()], &self.world, &self.world.layout);
        let offer = seat.offer.filter(|offer| offer.tag == tag);
        if offer.is_none() && seat.session.is_none_or(|session| session.tag != tag) {
            return Err(Dropped::Foreign);
        }

        let header = UpHeader::read(&mut from, world.tick, world.send_interval).ok_or(Dropped::Malformed)?;
        let mut ahead = from;
        seat.channel
            .read(&mut ahead, layout, header.tick)
            .and_then(|_| seat.inputs.check(&mut ahead, layout, &mut self.scratch))
            .and_then(|()| ahead.finish())
            .ok_or(Dropped::Malformed)?;

        if let Some(offer) = offer {
            let theirs = offer.hello.terms;
            let history = theirs.history.min(world.history.depth as u8);
            let packet_limit = theirs.packet_limit.min(self.config.packet_limit as u16);
            seat.accept(offer, Terms { history, packet_limit, ..theirs }, layout);
        }
        seat.last_heard = now;
        seat.counted.received.count(bytes);
        if seat.encoder.acknowledge(&header.acks, layout, world.history.newest, &mut seat.view) {
            seat.ack_delay.sample(
                now,
                time - time_of(header.acks.newest * world.send_interval, layout.tick_rate),
                0,
            );
        }
        // Read again, since taking an offer restarts the channel.
        let heard = seat.channel.read(&mut from, layout, header.tick).ok_or(Dropped::Malformed)?;
        for position in seat.channel.keep(&heard, layout) {
            // A message cannot be dated so far ahead that it holds up the queue.
            let tick = &mut seat.channel.inbox.note_mut(position).tick;
            *tick = (*tick).min(world.tick + i64::from(layout.tick_rate / 2));
        }
        let is_newest = seat.inputs.take(&mut from, &header, layout, world.tick, &mut self.scratch);
        seat.inputs.time(&header, now, layout.tick_rate);
        if is_newest { Ok(()) } else { Err(Dropped::Stale) }
    }

    fn reply(&mut self, peer: Peer, reply: Control) {
        self.stats.dropped_replies += u64::from(self.replies.push_back((peer, reply)).is_err());
    }
}
