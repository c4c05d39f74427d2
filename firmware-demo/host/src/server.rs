//! The server and its bots, each on a thread and a socket of its own.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use arena_rules::{Arena, Bot, Command, MAX_PLAYERS, SCHEMA};
use foretick::sim::LinkProfile;
use foretick::udp::ServerSocket;
use foretick::{Micros, Server, ServerConfig};

use crate::access::ServerAccess;
use crate::player::Pilot;

#[derive(Default)]
struct Orders {
    rest: AtomicBool,
    stop: AtomicBool,
}

pub struct LocalMatch {
    pub address: SocketAddr,
    orders: Arc<Orders>,
    server: JoinHandle<Result<Server<'static>>>,
}

impl LocalMatch {
    pub fn start(
        bind: &str,
        access: &ServerAccess,
        bots: u8,
        link: &LinkProfile,
        seed: u64,
        duration: Option<Micros>,
    ) -> Result<Self> {
        let socket = access.bind(bind)?;
        let (address, own_address) = (socket.local_addr()?, socket.own_addr()?.to_string());
        let orders = Arc::<Orders>::default();
        for seed in (1..=u64::from(bots)).map(|bot| seed.wrapping_add(bot)) {
            let (pilot, orders) =
                (Pilot::connect(&own_address, &access.for_bots(), link.clone(), seed)?, orders.clone());
            thread::spawn(move || play_bot(pilot, Bot::new(seed), &orders));
        }
        let shared = orders.clone();
        Ok(Self { address, orders, server: thread::spawn(move || serve(socket, &shared, duration)) })
    }

    /// Has the bots let go of their controls.
    pub fn rest(&self) {
        self.orders.rest.store(true, Relaxed);
    }

    /// Stops the match, and gives the server as it stands.
    pub fn stop(self) -> Result<Server<'static>> {
        self.orders.stop.store(true, Relaxed);
        self.wait()
    }

    pub fn wait(self) -> Result<Server<'static>> {
        self.server.join().map_err(|_| anyhow!("the server's thread panicked"))?
    }
}

fn serve(mut socket: ServerSocket, orders: &Orders, duration: Option<Micros>) -> Result<Server<'static>> {
    let mut server = Server::new(&SCHEMA, ServerConfig::new().players(MAX_PLAYERS))?;
    while !orders.stop.load(Relaxed) && duration.is_none_or(|end| server.next_tick_at().unwrap_or(0) <= end) {
        socket.tick(&mut server, &mut Arena)?;
    }
    server.close()?;
    socket.flush(&mut server)?;
    Ok(server)
}

fn play_bot(mut pilot: Pilot, mut bot: Bot, orders: &Orders) -> Result<()> {
    while !orders.stop.load(Relaxed) {
        let is_resting = orders.rest.load(Relaxed);
        pilot.frame(|client, now| {
            Ok(if is_resting { Command::default() } else { bot.command(client, now) })
        })?;
    }
    Ok(())
}
