//! The server and its bots, each on a thread and a socket of its own.

use std::net::SocketAddr;
use std::path::Path;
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
use crate::recorder::Recorder;

#[derive(Default)]
struct Orders {
    rest: AtomicBool,
    stop: AtomicBool,
}

pub struct Plan<'p> {
    pub bots: u8,
    /// The bots'.
    pub link: &'p LinkProfile,
    pub seed: u64,
    pub duration: Option<Micros>,
    pub record: Option<&'p Path>,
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
        Plan {
            bots,
            link,
            seed,
            duration,
            record,
        }: Plan,
    ) -> Result<Self> {
        let socket = access.bind(bind)?;
        let recorder = Recorder::create(record)?;
        let (address, own_address) = (socket.local_addr()?, socket.own_addr()?.to_string());
        let orders = Arc::<Orders>::default();
        for seed in (1..=u64::from(bots)).map(|bot| seed.wrapping_add(bot)) {
            let (pilot, orders) = (
                Pilot::connect(
                    &own_address,
                    &access.for_bots(),
                    link.clone(),
                    seed,
                    Recorder::NONE,
                )?,
                orders.clone(),
            );
            thread::spawn(move || play_bot(pilot, Bot::new(seed), &orders));
        }
        let shared = orders.clone();
        Ok(Self {
            address,
            orders,
            server: thread::spawn(move || serve(socket, &shared, duration, recorder)),
        })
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
        self.server
            .join()
            .map_err(|_| anyhow!("the server's thread panicked"))?
    }
}

fn serve(
    mut socket: ServerSocket,
    orders: &Orders,
    duration: Option<Micros>,
    mut recorder: Recorder,
) -> Result<Server<'static>> {
    let make = if recorder.is_on() {
        Server::recorded
    } else {
        Server::new
    };
    let mut server = make(&SCHEMA, ServerConfig::new().players(MAX_PLAYERS))?;
    while !orders.stop.load(Relaxed)
        && duration.is_none_or(|end| server.next_tick_at().unwrap_or(0) <= end)
    {
        socket.tick(&mut server, &mut Arena)?;
        recorder.take(|sink| server.write_recording(sink));
    }
    server.close()?;
    socket.flush(&mut server)?;
    recorder.take(|sink| server.write_recording(sink));
    Ok(server)
}

fn play_bot(mut pilot: Pilot, mut bot: Bot, orders: &Orders) -> Result<()> {
    while !orders.stop.load(Relaxed) {
        let is_resting = orders.rest.load(Relaxed);
        pilot.frame(|client, now| {
            Ok(if is_resting {
                Command::default()
            } else {
                bot.command(client, now)
            })
        })?;
    }
    Ok(())
}
