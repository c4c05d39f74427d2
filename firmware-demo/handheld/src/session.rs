//! Which server the handheld plays on, and how the connection stands.

use arena_rules::{Ball, Bot, CABLE_PATIENCE, LocalMatch, SMALL_PACKET, Ship};
use foretick::{Client, Disconnect, Error, Micros, SECOND, Status};

use crate::engine::{engine_poll, engine_receive, engine_update};
use crate::link::Link;
use crate::pairing::{Pairing, Role};
use crate::ports::Port;

/// Without a word from the other side for this long, the screen says so.
const LOST_AFTER: Micros = SECOND;
/// Without a word from the bridge for this long, the handheld does without it.
const BRIDGE_PATIENCE: Micros = 15 * SECOND;
const RETRY_AFTER: Micros = 2 * SECOND;

/// Where the server is. A bridge comes before a cable.
#[derive(Clone, Copy, PartialEq, defmt::Format)]
pub enum Place {
    Solo,
    Bridge,
    Cable(Role),
}

#[derive(Clone, Copy, PartialEq, defmt::Format)]
pub enum State {
    Solo,
    Connecting,
    Online,
    LinkLost,
    Refused(Disconnect),
}

pub struct Session {
    pub client: &'static mut Client<'static>,
    pub place: Place,
    pub state: State,
    usb: Link,
    cable: Link,
    pairing: Pairing,
    local: &'static mut LocalMatch<'static>,
    bot: Bot,
    bridge_heard: Option<Micros>,
    cable_heard: Micros,
    /// When the last packet of the match came from the other side.
    match_heard: Micros,
}

impl Session {
    pub fn new(
        client: &'static mut Client<'static>,
        local: &'static mut LocalMatch<'static>,
        seed: u64,
    ) -> Self {
        Self {
            client,
            place: Place::Solo,
            state: State::Solo,
            usb: Link::new(Port::Usb),
            cable: Link::new(Port::Cable),
            pairing: Pairing::new(seed),
            local,
            bot: Bot::new(1),
            bridge_heard: None,
            cable_heard: 0,
            match_heard: 0,
        }
    }

    /// Takes the packets that have come. Called often, it gives them their true arrival times.
    pub fn poll(&mut self, now: Micros) {
        self.usb.poll(|packet| {
            self.bridge_heard = Some(now);
            // An empty packet is the bridge's own.
            if !packet.is_empty() && self.place == Place::Bridge {
                self.match_heard = now;
                report(engine_receive(self.client, now, packet));
            }
        });
        self.cable.poll(|packet| {
            self.cable_heard = now;
            if let (false, Place::Cable(role)) = (self.pairing.take(now, packet), self.place) {
                self.match_heard = now;
                report(match role {
                    Role::Host => self.local.take_from_guest(now, packet),
                    Role::Guest(_) => engine_receive(self.client, now, packet),
                });
            }
        });
    }

    pub fn frame(&mut self, now: Micros) {
        self.choose_place(now);
        self.change_state(self.next_state(now));
        if matches!(self.client.status(), Status::Disconnected(_)) && !self.waits_to_retry(now) {
            report(self.client.reconnect());
        }

        let deliver = |arrival, packet: &[u8]| engine_receive(self.client, arrival, packet);
        report(match self.place {
            Place::Solo => self
                .local
                .update(now, |rival| self.bot.command(rival, now), deliver),
            Place::Cable(Role::Host) => {
                self.local
                    .host(now, |packet| self.cable.send(packet), deliver)
            }
            Place::Bridge | Place::Cable(Role::Guest(_)) => Ok(()),
        });
        report(engine_update(self.client, now));
        let mut buffer = [0; SMALL_PACKET];
        while let Some(packet) = report(engine_poll(self.client, &mut buffer)).flatten() {
            match self.place {
                Place::Solo => self.local.send(now, packet),
                Place::Bridge => self.usb.send(packet),
                Place::Cable(Role::Host) => _ = report(self.local.take_from_host(now, packet)),
                Place::Cable(Role::Guest(_)) => self.cable.send(packet),
            }
        }
    }

    fn choose_place(&mut self, now: Micros) {
        let has_bridge = self
            .bridge_heard
            .is_some_and(|at| now - at < BRIDGE_PATIENCE);
        if has_bridge || now - self.cable_heard >= CABLE_PATIENCE {
            self.pairing.role = None;
        }
        if let Some(beacon) = self.pairing.beacon_if_due(now).filter(|_| !has_bridge) {
            self.cable.send(&beacon);
        }
        let place = if has_bridge {
            Place::Bridge
        } else {
            self.pairing.role.map_or(Place::Solo, Place::Cable)
        };
        if place != core::mem::replace(&mut self.place, place) {
            defmt::info!("place {}", place);
            report(self.local.restart());
            report(self.client.reconnect());
            self.change_state(if place == Place::Solo {
                State::Solo
            } else {
                State::Connecting
            });
        }
    }

    fn change_state(&mut self, state: State) {
        if state != core::mem::replace(&mut self.state, state) {
            defmt::info!("state {}", state);
        }
    }

    fn next_state(&self, now: Micros) -> State {
        match (self.state, self.client.status()) {
            (State::Solo, _) => State::Solo,
            (_, Status::Disconnected(Disconnect::Forgotten)) => State::LinkLost,
            (_, Status::Disconnected(reason)) if self.waits_to_retry(now) => State::Refused(reason),
            (_, Status::Connected(_)) if now - self.match_heard < LOST_AFTER => State::Online,
            (State::Connecting | State::Refused(_), _) => State::Connecting,
            _ => State::LinkLost,
        }
    }

    /// What a server has said stays on the screen for a while.
    fn waits_to_retry(&self, now: Micros) -> bool {
        let has_timed_out = self.client.status() == Status::Disconnected(Disconnect::TimedOut);
        self.place != Place::Solo && !has_timed_out && now - self.match_heard < RETRY_AFTER
    }

    /// Logs the counters and the confirmed world.
    pub fn log(&self) {
        let (client, stats) = (&self.client, self.client.stats());
        defmt::info!(
            "counts presses={} corrections={} resyncs={} damaged={} unsent={}",
            stats.presses,
            stats.corrections,
            stats.resyncs,
            self.usb.damaged() + self.cable.damaged(),
            self.usb.unsent + self.cable.unsent
        );
        for (id, ship) in client
            .view::<Ship>()
            .filter_map(|(id, _)| Some((id, client.confirmed::<Ship>(id)?)))
        {
            defmt::info!(
                "ship id={} x={} y={} hp={}",
                id.to_bits(),
                ship.pos.x,
                ship.pos.y,
                ship.hp
            );
        }
        for (id, ball) in client
            .view::<Ball>()
            .filter_map(|(id, _)| Some((id, client.confirmed::<Ball>(id)?)))
        {
            defmt::info!("ball id={} x={} y={}", id.to_bits(), ball.pos.x, ball.pos.y);
        }
    }
}

/// An error undoes one tick at most, so the game logs it and goes on.
pub fn report<T>(result: Result<T, Error>) -> Option<T> {
    result.inspect_err(|error| defmt::error!("{}", error)).ok()
}
