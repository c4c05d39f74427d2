use alloc::vec;
use alloc::vec::Vec;

use super::schedule::{Turn, next_turn};
use super::{Link, LinkProfile};
use crate::time::{Micros, SECOND};
use crate::wire::PACKET_LIMITS;
use crate::{Client, Error, Game, Peer, Random, Server};

/// One client of a [`Match`], with all that lies between it and the server.
#[non_exhaustive]
pub struct Seated<G> {
    /// The client.
    pub client: Client<'static>,
    /// Its copy of the rules.
    pub game: G,
    /// The way to the server.
    pub up: Link,
    /// The way back.
    pub down: Link,
    /// The time from one frame to the next. The default is a sixtieth of a second.
    pub frame: Micros,
    /// How much of that a frame may be shorter or longer by, from 0 to 1.
    pub frame_jitter: f32,
    /// How fast its clock runs: at 2, twice as fast as the server's.
    pub clock_speed: f64,
    /// The match's time of its next frame. Put it off to freeze the client; packets then queue.
    pub next_frame: Micros,
    clock_origin: Micros,
}

impl<G> Seated<G> {
    /// What its own clock reads at the match's `time`.
    pub fn clock(&self, time: Micros) -> Micros {
        self.clock_origin + (time as f64 * self.clock_speed) as Micros
    }

    /// Changes both directions of its link.
    pub fn set_link(&mut self, profile: LinkProfile) -> Result<(), Error> {
        self.up.set_profile(profile.clone())?;
        self.down.set_profile(profile)
    }
}

/// A server and its clients on simulated time. Clients are numbered from 0 as they are added.
///
/// Each has a clock of its own, and is given exact arrival times. The same seed gives the same
/// match.
pub struct Match<G> {
    /// The server. It knows client `n` as `Peer(n)`, and by that key, so a restored one can take its place.
    pub server: Server<'static>,
    /// The server's copy of the rules.
    pub game: G,
    clients: Vec<Seated<G>>,
    now: Micros,
    random: Random,
    buffer: Vec<u8>,
}

impl<G: Game> Match<G> {
    /// A match at time zero, with no client yet. Its `seed` also stands in for those that the
    /// server's settings left out.
    pub fn new(mut server: Server<'static>, game: G, seed: u64) -> Self {
        server.seed_simulation(seed);
        Self {
            server,
            game,
            clients: Vec::new(),
            now: 0,
            random: Random::new(seed),
            buffer: vec![0; *PACKET_LIMITS.end()],
        }
    }

    /// Adds a client behind a link, and returns its number.
    pub fn join(
        &mut self,
        client: Client<'static>,
        game: G,
        link: LinkProfile,
    ) -> Result<usize, Error> {
        self.clients.push(Seated {
            client,
            game,
            up: Link::new(link.clone(), self.random.next_u64())?,
            down: Link::new(link, self.random.next_u64())?,
            frame: SECOND / 60,
            frame_jitter: 0.0,
            clock_speed: 1.0,
            next_frame: self.now + Micros::from(self.random.below(10_000)),
            clock_origin: self.random.below(u32::MAX).into(),
        });
        Ok(self.clients.len() - 1)
    }

    /// The match's time, which is also the server's clock.
    pub fn now(&self) -> Micros {
        self.now
    }

    /// A client, by a number from [`join`](Self::join).
    pub fn client(&self, number: usize) -> &Client<'static> {
        &self.clients[number].client
    }

    /// A client, to give input to.
    pub fn client_mut(&mut self, number: usize) -> &mut Client<'static> {
        &mut self.clients[number].client
    }

    /// A client with its link, clock and frame rate.
    pub fn seat(&mut self, number: usize) -> &mut Seated<G> {
        &mut self.clients[number]
    }

    /// Plays for `duration`.
    pub fn run(&mut self, duration: Micros) -> Result<(), Error> {
        self.run_with(duration, |_, _| {})
    }

    /// Plays for `duration`. After each frame of any client, `frame` gets the match and that
    /// client's number, to look at its events and view and to set its next input.
    pub fn run_with(
        &mut self,
        duration: Micros,
        mut frame: impl FnMut(&mut Self, usize),
    ) -> Result<(), Error> {
        let end = self.now.saturating_add(duration.max(0));
        while let Some(number) = self.next_frame(end)? {
            frame(self, number);
        }
        Ok(())
    }

    /// Plays until some client has run a frame, and returns its number; or, with none, until `end`.
    pub fn next_frame(&mut self, end: Micros) -> Result<Option<usize>, Error> {
        loop {
            let arrivals = self.clients.iter().map(|seat| seat.up.next_arrival());
            let frames = self.clients.iter().map(|seat| Some(seat.next_frame));
            match next_turn(
                &mut self.now,
                end,
                self.server.next_tick_at(),
                arrivals,
                frames,
            ) {
                None => return Ok(None),
                Some(Turn::Arrival(number)) => {
                    if let Some((at, packet)) = self.clients[number].up.receive(self.now) {
                        self.server
                            .identify(Peer(number as u64), &(number as u64).to_le_bytes());
                        self.server.receive(at, Peer(number as u64), packet)?;
                    }
                    self.send_from_server()?;
                }
                Some(Turn::Tick) => self
                    .server
                    .update(self.now, &mut self.game)
                    .and(self.send_from_server())?,
                Some(Turn::Frame(number)) => return self.run_frame(number).map(|()| Some(number)),
            }
        }
    }

    fn send_from_server(&mut self) -> Result<(), Error> {
        while let Some((peer, packet)) = self.server.poll_packet(&mut self.buffer)? {
            if let Some(seat) = self.clients.get_mut(peer.0 as usize) {
                seat.down.send(self.now, packet);
            }
        }
        Ok(())
    }

    fn run_frame(&mut self, number: usize) -> Result<(), Error> {
        let seat = &mut self.clients[number];
        let length = seat.frame as f32 * (1.0 + seat.frame_jitter * self.random.between(-1.0, 1.0));
        seat.next_frame = self.now + (length as Micros).max(1);
        while let Some(arrival) = seat
            .down
            .next_arrival()
            .filter(|&arrival| arrival <= self.now)
        {
            let at = seat.clock(arrival);
            seat.down
                .receive(arrival)
                .map_or(Ok(()), |(_, packet)| seat.client.receive(at, packet))?;
        }
        let result = seat.client.update(seat.clock(self.now), &mut seat.game);
        while let Some(packet) = seat.client.poll_packet(&mut self.buffer)? {
            seat.up.send(self.now, packet);
        }
        result
    }
}
