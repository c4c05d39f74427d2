//! Who sits where: hellos, goodbyes and timeouts, and the way from a peer to its seat.

use super::ServerConfig;
use super::replies::Replies;
use super::seat::{Arrival, Seat};
use crate::connection::{Dropped, Offer, ServerEnd, Standing, check_fit};
use crate::log::log;
use crate::storage::{Buf, Storage, words_for};
use crate::time::Micros;
use crate::wire::{Control, Hello, Limits, PROTOCOL_VERSION, Reader, Tag};
use crate::{Disconnect, Peer, Player, Random};

pub(crate) struct Seats<'a> {
    pub all: Buf<'a, Seat<'a>>,
    /// Each seated peer with its seat, sorted.
    peers: Buf<'a, [u64; 2]>,
    peer_count: usize,

    pub replies: Replies<'a>,
    /// No seat before this one has a packet to send.
    pub next_sender: usize,
    /// A tick need not visit the seats from this one on, which are free.
    pub reach: usize,
    tags: Random,
}

impl<'a> Seats<'a> {
    /// The words that it takes beside the seats' own.
    pub const fn size(config: &ServerConfig) -> u64 {
        words_for::<[u64; 2]>(config.players) + Replies::size(config.replies())
    }

    pub fn new(all: Buf<'a, Seat<'a>>, config: &ServerConfig, storage: &mut Storage<'a>) -> Self {
        let peers = storage.take(all.len());
        let tags = Random::new(config.seed.into());
        Self {
            all,
            peers,

            peer_count: 0,
            replies: Replies::new(config.replies(), storage),
            next_sender: 0,
            reach: 0,
            tags,
        }
    }

    pub fn player(&self, peer: Peer) -> Option<Player> {
        self.find(peer)
            .ok()
            .map(|at| Player(self.peers[at][1] as u16))
    }

    pub fn of_peer(&mut self, peer: Peer) -> Option<&mut Seat<'a>> {
        self.player(peer)
            .map(|player| &mut self.all[player.index()])
    }

    pub fn receive(&mut self, arrival: Arrival, peer: Peer, packet: &[u8]) -> Result<(), Dropped> {
        if packet.len() < 4 || packet.len() > arrival.config.packet_limit {
            return Err(Dropped::Malformed);
        }
        let mut from = Reader::new(packet);
        let tag = Tag::read(&mut from);
        if tag == Tag::NONE {
            return self.take_control(arrival, peer, &mut from);
        }
        let seat = self
            .player(peer)
            .map(|player| &mut self.all[player.index()]);
        match seat.filter(|seat| !seat.connection.is_away() || seat.connection.offer.is_some()) {
            Some(seat) => seat.receive(arrival, tag, from),
            None => {
                self.replies.push(
                    peer,
                    Control::Goodbye {
                        tag,
                        reason: Disconnect::Forgotten,
                        after: None,
                    },
                );
                Err(Dropped::Foreign)
            }
        }
    }

    fn take_control(
        &mut self,
        arrival: Arrival,
        peer: Peer,
        from: &mut Reader,
    ) -> Result<(), Dropped> {
        let Arrival {
            now, world, config, ..
        } = arrival;
        let ours = world.layout.hash;
        let fits = |it: Limits| {
            check_fit(
                &world.layout.compiled(),
                config.packet_limit.min(it.packet_limit.into()),
            )
            .is_ok()
        };
        let (nonce, reason) = match Control::read::<true>(from).ok_or(Dropped::Malformed)? {
            Control::OtherVersion { nonce, version } => (
                nonce,
                Disconnect::VersionMismatch {
                    client: version,
                    server: PROTOCOL_VERSION,
                },
            ),
            Control::Hello(hello) if hello.schema != ours => (
                hello.nonce,
                Disconnect::SchemaMismatch {
                    client: hello.schema,
                    server: ours,
                },
            ),
            Control::Hello(hello) if !fits(hello.limits) => {
                return Err(Dropped::Malformed);
            }
            Control::Hello(hello) => match self.seat_for(peer) {
                Some(seat) => return self.offer(seat, now, hello),
                // The client asks again, and by then has that seat. It may have just left it.
                None if self.all.iter().any(|it| it.connection.is_emptying()) => {
                    return Err(Dropped::Refused);
                }
                None => (hello.nonce, Disconnect::ServerFull),
            },
            Control::Goodbye { tag, after, .. } => {
                let seat = self.of_peer(peer).ok_or(Dropped::Foreign)?;
                let offered = seat.connection.offer.map(|offer| offer.tag);
                if seat
                    .connection
                    .session()
                    .map(|session| session.tag)
                    .or(offered)
                    != Some(tag)
                {
                    return Err(Dropped::Foreign);
                }
                seat.end_with(|connection| connection.part(now, after));
                return Ok(());
            }
            Control::Welcome(_) | Control::Refusal { .. } => return Err(Dropped::Malformed),
        };
        log!(info, "refused peer {}: {}", peer.0, reason);
        self.replies.push(peer, Control::Refusal { nonce, reason });
        Err(Dropped::Refused)
    }

    /// The peer's seat, or else a free one, which becomes its own.
    fn seat_for(&mut self, peer: Peer) -> Option<usize> {
        let place = match self.find(peer) {
            Ok(found) => return Some(self.peers[found][1] as usize),
            Err(place) => place,
        };
        let seat = self.all.iter().position(|seat| seat.connection.is_free())?;
        self.list(place, peer, seat);
        Some(seat)
    }

    pub fn list(&mut self, place: usize, peer: Peer, seat: usize) {
        self.all[seat].connection.peer = Some(peer);
        self.reach = self.reach.max(seat + 1);
        self.peers.copy_within(place..self.peer_count, place + 1);
        self.peers[place] = [peer.0, seat as u64];
        self.peer_count += 1;
    }

    pub fn unlist(&mut self, peer: Peer) {
        let place = self.find(peer).expect("a seat's peer is listed");
        self.peers.copy_within(place + 1..self.peer_count, place);
        self.peer_count -= 1;
    }

    fn offer(&mut self, seat: usize, now: Micros, hello: Hello) -> Result<(), Dropped> {
        let connection = &mut self.all[seat].connection;
        if let Standing::Barred | Standing::Closing { .. } = connection.state {
            return Err(Dropped::Refused);
        }
        let first_arrived = connection
            .offer
            .filter(|offer| offer.hello.nonce == hello.nonce)
            .map_or(now, |offer| offer.first_arrived);
        let tag = match connection.offer {
            Some(offer) if offer.hello.nonce == hello.nonce => offer.tag,
            other => {
                let in_use = connection
                    .session()
                    .map_or(Tag::NONE, |session| session.tag);
                let random = self.tags.next_u64()
                    ^ self
                        .tags
                        .clone()
                        .fork(u64::from(hello.nonce) ^ now as u64)
                        .next_u64();
                Tag::choose(
                    random,
                    [
                        hello.old_tag,
                        in_use,
                        other.map_or(Tag::NONE, |offer| offer.tag),
                    ],
                )
            }
        };
        connection.offer = Some(Offer {
            hello,
            tag,
            first_arrived,
            arrived: now,
            is_sent: false,
        });
        self.next_sender = self.next_sender.min(seat);
        Ok(())
    }

    /// Notes that the server stood still for so long.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        for seat in self.all.iter_mut() {
            seat.connection.excuse(now, stall);
            seat.downlink.congestion.excuse(now, stall);
        }
    }

    /// Has every client set its clocks afresh, since the match has lost time.
    pub fn begin_era(&mut self) {
        for seat in self.all.iter_mut() {
            seat.era.begin();
            seat.inputs.take_echo(0);
        }
    }

    /// Ends the sessions of silent peers, and frees the seats that nothing is left to do for.
    pub fn expire(&mut self, now: Micros, config: &ServerConfig) {
        self.reach = 0;
        for index in 0..self.all.len() {
            let seat = &mut self.all[index];
            if seat.connection.is_free() {
                continue;
            }
            self.reach = index + 1;
            let Some(peer) = seat.connection.peer else {
                // There is nobody to say goodbye to.
                if seat.connection.next_goodbye().is_none() && seat.connection.is_unused() {
                    seat.connection = ServerEnd::default();
                }
                continue;
            };
            seat.finish_parting(now);
            seat.end_with(|connection| connection.expire(now, config.timeout, config.hold_seat));
            if seat.connection.is_unused() {
                seat.connection = ServerEnd::default();
                self.unlist(peer);
            }
        }
    }

    pub fn find(&self, peer: Peer) -> Result<usize, usize> {
        self.peers[..self.peer_count].binary_search_by_key(&peer.0, |entry| entry[0])
    }
}
