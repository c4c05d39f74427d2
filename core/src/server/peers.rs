//! The server's calls that say who is in which seat, and that end their stay.

use super::observer::Happening;
use super::seat::Next;
use super::{Server, Stage};
use crate::connection::Standing;
use crate::{Disconnect, Error, Peer, Player};

/// Peers.
impl Server<'_> {
    /// The peer in a player's seat.
    pub fn peer(&self, player: Player) -> Option<Peer> {
        self.seats.all.get(player.index())?.connection.peer
    }

    /// The seat that a peer has or is being offered. A transport can forget a peer that has none.
    pub fn player(&self, peer: Peer) -> Option<Player> {
        self.seats.player(peer)
    }

    /// Says by what the game knows a peer, such as its account. A save keeps that with the seat, and
    /// in a restored match a peer gets back the seat that has its key. Call it before giving the
    /// server each of the peer's packets. Secure UDP does so, with the token's client id.
    pub fn identify(&mut self, peer: Peer, key: &[u8]) {
        let digest = || {
            let hash = siphasher::sip128::SipHasher::new().hash(key);
            [hash.h1, hash.h2]
        };
        if let Some(seat) = self.seats.of_peer(peer) {
            seat.connection.key.get_or_insert_with(digest);
            return;
        }
        let key = Some(digest());
        let mut connections = self.seats.all.iter().map(|seat| &seat.connection);
        let waiting =
            connections.position(|it| it.is_expected && it.peer.is_none() && it.key == key);
        if let (Some(seat), Err(place)) = (waiting, self.seats.find(peer)) {
            self.seats.list(place, peer, seat);
        }
    }

    /// Removes a player. [`Game::on_leave`](crate::Game::on_leave) runs next tick. They are told
    /// once the messages already sent to them have arrived, or none has for five seconds; their
    /// seat is taken until then.
    pub fn kick(&mut self, player: Player) -> Result<(), Error> {
        if self.stage == Stage::Idle {
            self.deliver();
        }
        let seat = self
            .seats
            .all
            .get_mut(player.index())
            .filter(|seat| !seat.connection.is_closing());
        let seat = seat.filter(|seat| {
            seat.connection.session().is_some()
                || matches!(seat.connection.state, Standing::Away | Standing::Arriving)
        });
        seat.ok_or(Error::UnknownPlayer(player))?
            .end_with(|connection| connection.close(Disconnect::Kicked));
        self.seats.next_sender = 0;
        Ok(())
    }

    /// For a transport that knows when a peer is gone for good. Until
    /// [`peer_left`](Self::peer_left) or a kick, its player stays in the match, and has all that
    /// they own when the peer joins again. Through ten minutes of silence the seat is also held as
    /// under `hold_seat`, with its messages. Call it after the peer's first packet.
    pub fn keep_seat(&mut self, peer: Peer) {
        if let Some(seat) = self.seats.of_peer(peer) {
            seat.connection.is_kept = true;
        }
    }

    /// Says that a peer's connection is gone, so that its player leaves without a timeout.
    pub fn peer_left(&mut self, peer: Peer) {
        if let Some(seat) = self.seats.of_peer(peer) {
            seat.end_with(|connection| connection.end(Disconnect::Left));
        }
    }

    /// Ends every connection. Send the packets that follow, which hold all unacknowledged messages,
    /// and then a goodbye.
    pub fn close(&mut self) -> Result<(), Error> {
        self.require_idle("close")?;
        self.deliver();
        for seat in self.seats.all.iter_mut() {
            seat.end_with(|connection| connection.close(Disconnect::ServerClosed));
            seat.next = Next::Farewell;
        }
        self.observe(Happening::Closed);
        self.seats.next_sender = 0;
        Ok(())
    }
}
