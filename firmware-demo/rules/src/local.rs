//! A whole match that fits a microcontroller: a server, and either a bot and a slow link to the player, or
//! two players.

use core::mem::MaybeUninit;

use foretick::{
    Client, ClientConfig, Error, MILLISECOND, Micros, Peer, Plan, SECOND, Seat, Server,
    ServerConfig,
};
use heapless::{Deque, Vec};

use crate::{Arena, Command, SCHEMA, Score};

pub const SMALL_PACKET: usize = 600;
/// Holds the whole arena, and replays round trips of up to about 330 ms.
pub const SMALL_CLIENT: ClientConfig = ClientConfig::new()
    .history(11)
    .prediction(12)
    .predicted_values(96)
    .spawns(4)
    .message_queue(16)
    .effect_queue(8)
    .silent_after(0)
    .packet_limit(SMALL_PACKET);
/// How long a match waits for a cable that was pulled.
pub const CABLE_PATIENCE: Micros = 60 * SECOND;
const SERVER: ServerConfig = ServerConfig::new()
    .players(2)
    .hold_seat(CABLE_PATIENCE)
    .history(10)
    .max_rewind(250 * MILLISECOND)
    .message_queue(16)
    .effect_queue(32)
    .packet_limit(SMALL_PACKET);

/// Each way, so that there is something for prediction to hide.
const DELAY: Micros = 50 * MILLISECOND;
const PLAYER: Peer = Peer(0);
const RIVAL: Peer = Peer(1);

pub const CLIENT_PLAN: Plan<ClientConfig> = foretick::plan!(Client, SCHEMA, SMALL_CLIENT);
const SERVER_PLAN: Plan<ServerConfig> = foretick::plan!(Server, SCHEMA, SERVER);

pub type ClientBlock = [u64; CLIENT_PLAN.words()];
/// Packets with when they arrive. One that does not fit is lost.
type Wire = Deque<(Micros, Vec<u8, SMALL_PACKET>), 6>;

pub struct LocalMemory {
    server: [u64; SERVER_PLAN.words()],
    rival: ClientBlock,
    up: Wire,
    down: Wire,
}

impl LocalMemory {
    pub const EMPTY: Self = Self {
        server: [0; _],
        rival: [0; _],
        up: Wire::new(),
        down: Wire::new(),
    };
}

/// Room for what borrows from a [`LocalMemory`].
pub struct LocalEngines<'m> {
    seats: [Seat<'m>; 2],
    server: MaybeUninit<Server<'m>>,
    rival: MaybeUninit<Client<'m>>,
}

impl Default for LocalEngines<'_> {
    fn default() -> Self {
        Self {
            seats: Default::default(),
            server: MaybeUninit::uninit(),
            rival: MaybeUninit::uninit(),
        }
    }
}

pub struct LocalMatch<'m> {
    pub server: &'m mut Server<'m>,
    rival: &'m mut Client<'m>,
    up: &'m mut Wire,
    down: &'m mut Wire,
}

impl<'m> LocalMatch<'m> {
    pub fn new(
        memory: &'m mut LocalMemory,
        engines: &'m mut LocalEngines<'m>,
    ) -> Result<Self, Error> {
        let LocalMemory {
            server,
            rival,
            up,
            down,
        } = memory;
        up.clear();
        down.clear();
        let server = Server::planned_in(
            &SERVER_PLAN,
            &mut engines.server,
            server,
            &mut engines.seats,
        )?;
        Ok(Self {
            server,
            rival: Client::planned_in(&CLIENT_PLAN, &mut engines.rival, rival)?,
            up,
            down,
        })
    }

    /// Takes a packet from the player.
    pub fn send(&mut self, now: Micros, packet: &[u8]) {
        put(self.up, now, packet);
    }

    /// Runs the server and the rival, and hands the player what has arrived for them.
    pub fn update(
        &mut self,
        now: Micros,
        rival_input: impl FnOnce(&Client) -> Command,
        mut deliver: impl FnMut(Micros, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut buffer = [0; SMALL_PACKET];
        take(self.up, now, |arrival, packet| {
            self.server.receive(arrival, PLAYER, packet)
        })?;
        self.server.update(now, &mut Arena)?;
        while let Some((peer, packet)) = self.server.poll_packet(&mut buffer)? {
            if peer == PLAYER {
                put(self.down, now, packet)
            } else {
                self.rival.receive(now, packet)?
            }
        }
        if matches!(self.rival.status(), foretick::Status::Disconnected(_)) {
            self.rival.reconnect()?;
        }
        self.rival.set_input(&rival_input(self.rival))?;
        self.rival.update(now, &mut Arena)?;
        while let Some(packet) = self.rival.poll_packet(&mut buffer)? {
            self.server.receive(now, RIVAL, packet)?;
        }
        take(self.down, now, &mut deliver)
    }

    /// Empties both seats, and clears the score.
    pub fn restart(&mut self) -> Result<(), Error> {
        self.up.clear();
        self.down.clear();
        [PLAYER, RIVAL]
            .into_iter()
            .for_each(|peer| self.server.peer_left(peer));
        self.rival.reconnect()?;
        self.server.world_mut().each(|_, _, score: &mut Score| {
            score.goals = [0; 2];
            Ok(())
        })
    }
}

/// A guest plays in place of the bot, and nothing is delayed.
impl LocalMatch<'_> {
    pub fn take_from_host(&mut self, now: Micros, packet: &[u8]) -> Result<(), Error> {
        self.server.receive(now, PLAYER, packet)
    }

    pub fn take_from_guest(&mut self, now: Micros, packet: &[u8]) -> Result<(), Error> {
        self.server.receive(now, RIVAL, packet)
    }

    /// Runs the server, and hands each side its packets.
    pub fn host(
        &mut self,
        now: Micros,
        mut to_guest: impl FnMut(&[u8]),
        mut to_host: impl FnMut(Micros, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.server.update(now, &mut Arena)?;
        let mut buffer = [0; SMALL_PACKET];
        while let Some((peer, packet)) = self.server.poll_packet(&mut buffer)? {
            if peer == PLAYER {
                to_host(now, packet)?
            } else {
                to_guest(packet)
            }
        }
        Ok(())
    }
}

fn put(wire: &mut Wire, now: Micros, packet: &[u8]) {
    if let Ok(packet) = Vec::from_slice(packet) {
        wire.push_back((now + DELAY, packet)).ok();
    }
}

fn take(
    wire: &mut Wire,
    now: Micros,
    mut to: impl FnMut(Micros, &[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    while let Some((arrival, packet)) = wire.pop_front_if(|(arrival, _)| *arrival <= now) {
        to(arrival, &packet)?;
    }
    Ok(())
}
