//! One client on its socket, for a person or a bot to drive.

use anyhow::{Context, Result, bail};
use arena_rules::{Arena, Command, SCHEMA};
use foretick::sim::LinkProfile;
use foretick::udp::ClientSocket;
use foretick::{Client, ClientConfig, MILLISECOND, Micros, SECOND, Status};

use crate::access::ClientAccess;
use crate::recorder::Recorder;

const FRAME: Micros = SECOND / 60;

pub struct Pilot {
    pub client: Client<'static>,
    socket: ClientSocket,
    recorder: Recorder,
    server: String,
    next_frame: Micros,
}

impl Pilot {
    pub fn connect(
        server: &str,
        access: &ClientAccess,
        link: LinkProfile,
        seed: u64,
        recorder: Recorder,
    ) -> Result<Self> {
        let (socket, server) = access.connect(server)?;
        let config = ClientConfig::new().instant(true);
        Ok(Self {
            client: if recorder.is_on() {
                Client::recorded(&SCHEMA, config, 0)
            } else {
                Client::new(&SCHEMA, config)
            }?,
            recorder,
            socket: socket.behind(link, seed)?,
            server,
            next_frame: 0,
        })
    }

    pub fn now(&self) -> Micros {
        self.socket.now()
    }

    /// Waits for the next frame, and runs it with the input that `command` then gives.
    pub fn frame(
        &mut self,
        command: impl FnOnce(&Client, Micros) -> Result<Command>,
    ) -> Result<()> {
        self.socket.wait(&mut self.client, self.next_frame)?;
        self.next_frame = (self.next_frame + FRAME).max(self.now());
        self.client.set_input(&command(&self.client, self.now())?)?;
        self.socket
            .update(&mut self.client, &mut Arena)
            .with_context(|| format!("no connection to {}", self.server))?;
        arena_rules::answer_level(&mut self.client)?;
        self.recorder.take(|sink| self.client.write_recording(sink));
        if let Status::Disconnected(reason) = self.client.status() {
            bail!("no connection to {}: {reason}", self.server);
        }
        Ok(())
    }

    pub fn leave(mut self) -> Result<()> {
        self.client.close()?;
        self.socket.flush(&mut self.client)?;
        self.recorder.take(|sink| self.client.write_recording(sink));
        // The goodbye has the simulated link to cross.
        Ok(self
            .socket
            .wait(&mut self.client, self.socket.now() + 200 * MILLISECOND)?)
    }
}
