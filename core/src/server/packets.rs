//! The server's calls that take and give packets.

use super::Server;
use super::outgoing::{Outgoing, Shared};
use super::seat::Arrival;
use crate::time::Micros;
use crate::wire::{Memo, packet_room};
use crate::{Error, Peer, Player};

/// Packets.
impl<'a> Server<'a> {
    /// Takes a packet that arrived from `peer` at `now`. A bad one changes nothing and is counted.
    pub fn receive(&mut self, now: Micros, peer: Peer, packet: &[u8]) -> Result<(), Error> {
        self.require_idle("receive")?;
        let now = self.timeline.arrival(now);
        self.now = if self.last_update.is_some() {
            self.now.max(now)
        } else {
            now
        };
        let arrival = Arrival {
            now,
            time: self.match_time(now),
            world: &self.world,
            config: &self.config,
            inboxes: &mut self.inboxes,
        };
        let taken = self.seats.receive(arrival, peer, packet);
        taken.unwrap_or_else(|cause| self.drops.count(cause));
        Ok(())
    }

    /// Writes the next packet to send into `buffer`, which must hold the packet limit.
    /// Call it until it gives none. After an error, further calls go on with the other players.
    pub fn poll_packet<'b>(
        &mut self,
        buffer: &'b mut [u8],
    ) -> Result<Option<(Peer, &'b [u8])>, Error> {
        self.require_idle("poll_packet")?;
        let buffer = packet_room(buffer, self.config.packet_limit)?;
        if let Some((peer, len)) = self.seats.replies.pop(buffer) {
            return Ok(Some((peer, &buffer[..len])));
        }
        let mut found = None;
        let has_company = self.world.players.present().nth(1).is_some();
        let (all, memo) = self.outgoing_from(self.seats.next_sender);
        for outgoing in all {
            let mut outgoing = Outgoing {
                memo: has_company.then_some(&mut *memo),
                ..outgoing
            };
            if let Some(len) = outgoing.write(buffer)? {
                found = Some((outgoing.player, outgoing.peer, len));
                break;
            }
        }
        self.seats.next_sender = found.map_or(self.seats.all.len(), |(player, ..)| player.index());
        Ok(found.map(|(_, peer, len)| (peer, &buffer[..len])))
    }

    /// The seated peers' packets, apart, to encode on several threads at once.
    /// Each thread codes its own clients' entities, whereas `poll_packet` codes once what several
    /// are sent. Answers to strangers still come from [`poll_packet`](Self::poll_packet).
    pub fn outgoing(&mut self) -> Result<impl Iterator<Item = Outgoing<'_, 'a>>, Error> {
        self.require_idle("outgoing")?;
        Ok(self.outgoing_from(0).0)
    }

    fn outgoing_from(
        &mut self,
        first: usize,
    ) -> (impl Iterator<Item = Outgoing<'_, 'a>>, &mut Memo<'a>) {
        let time = self.match_time(self.now);
        let shared = Shared {
            world: &self.world,
            snapshots: &self.snapshots,
            config: &self.config,
            now: self.now,
            time,
            speed: self.tempo.speed(),
        };
        let taken = self.seats.all.get_mut(first..self.seats.reach);
        let seats = taken.unwrap_or_default().iter_mut().zip(first as u16..);
        let all = seats.filter_map(move |(seat, index)| {
            Some(Outgoing {
                shared,
                peer: seat.connection.peer?,
                seat,
                player: Player(index),
                memo: None,
            })
        });
        (all, &mut self.memo)
    }
}
