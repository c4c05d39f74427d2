//! Which server the handheld plays on, and how the connection stands.

use arena_rules::{Ball, Bot, LocalMatch, SMALL_PACKET, Ship};
use foretick::{Client, Disconnect, Error, Micros, SECOND, Status};

use crate::engine::{engine_poll, engine_receive, engine_update};
use crate::link::Link;

/// Without a snapshot for this long, the screen says so.
const LOST_AFTER: Micros = SECOND;
/// Without a word from the bridge for this long, the handheld goes back to its own server.
const ALONE_AFTER: Micros = 15 * SECOND;
const RETRY_AFTER: Micros = 2 * SECOND;

#[derive(Clone, Copy, PartialEq, defmt::Format)]
pub enum State {
    Solo,
    Connecting,
    Online,
    LinkLost,
    Refused(Disconnect),
}

pub struct Session {
    pub client: Client<'static>,
    pub link: Link,
    pub state: State,
    local: LocalMatch<'static>,
    bot: Bot,
    bridge_heard: Option<Micros>,
    server_heard: Micros,
}

impl Session {
    pub fn new(client: Client<'static>, link: Link, local: LocalMatch<'static>) -> Self {
        Self {
            client,
            link,
            state: State::Solo,
            local,
            bot: Bot::new(1),
            bridge_heard: None,
            server_heard: 0,
        }
    }

    /// Serves USB. Called often, it gives packets their true arrival times.
    pub fn poll(&mut self, now: Micros) {
        self.link.poll(|packet| {
            self.bridge_heard = Some(now);
            // An empty packet is the bridge's own.
            if !packet.is_empty() && self.state != State::Solo {
                self.server_heard = now;
                report(engine_receive(&mut self.client, now, packet));
            }
        });
    }

    pub fn frame(&mut self, now: Micros) {
        let state = self.next_state(now);
        if state != self.state {
            defmt::info!("state {}", state);
            self.state = state;
        }
        if state == State::Solo {
            let deliver = |arrival, packet: &[u8]| engine_receive(&mut self.client, arrival, packet);
            report(self.local.update(now, |rival| self.bot.command(rival, now), deliver));
        }
        report(engine_update(&mut self.client, now));
        let mut buffer = [0; SMALL_PACKET];
        while let Some(packet) = report(engine_poll(&mut self.client, &mut buffer)).flatten() {
            if state == State::Solo { self.local.send(now, packet) } else { self.link.send(packet) }
        }
    }

    fn next_state(&mut self, now: Micros) -> State {
        let (has_bridge, silence) =
            (self.bridge_heard.is_some_and(|at| now - at < ALONE_AFTER), now - self.server_heard);
        if has_bridge == (self.state == State::Solo) {
            report(self.client.reconnect());
            return if has_bridge { State::Connecting } else { State::Solo };
        }
        match (self.state, self.client.status()) {
            (_, Status::Disconnected(reason))
                if reason != Disconnect::TimedOut && has_bridge && silence < RETRY_AFTER =>
            {
                if reason == Disconnect::Forgotten { State::LinkLost } else { State::Refused(reason) }
            }
            (state, Status::Disconnected(_)) => {
                report(self.client.reconnect());
                if let State::Refused(_) = state { State::Connecting } else { state }
            }
            (State::Solo, _) => State::Solo,
            (_, Status::Connected(_)) if silence < LOST_AFTER => State::Online,
            (State::Connecting, _) => State::Connecting,
            _ => State::LinkLost,
        }
    }

    /// Logs the counters and the confirmed world.
    pub fn log(&self) {
        let (client, stats) = (&self.client, self.client.stats());
        defmt::info!(
            "counts presses={} corrections={} resyncs={} damaged={} unsent={}",
            stats.presses,
            stats.corrections,
            stats.resyncs,
            self.link.damaged(),
            self.link.unsent
        );
        for (id, ship) in
            client.view::<Ship>().filter_map(|(id, _)| Some((id, client.confirmed::<Ship>(id)?)))
        {
            defmt::info!("ship id={} x={} y={} hp={}", id.to_bits(), ship.pos.x, ship.pos.y, ship.hp);
        }
        for (id, ball) in
            client.view::<Ball>().filter_map(|(id, _)| Some((id, client.confirmed::<Ball>(id)?)))
        {
            defmt::info!("ball id={} x={} y={}", id.to_bits(), ball.pos.x, ball.pos.y);
        }
    }
}

/// An error undoes one tick at most, so the game logs it and goes on.
pub fn report<T>(result: Result<T, Error>) -> Option<T> {
    result.inspect_err(|error| defmt::error!("{}", error)).ok()
}
