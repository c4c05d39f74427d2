//! Pong between two boards on a serial line. Build one with `--features host`, and the other without.

#![no_std]
#![no_main]

mod board;
mod line;
mod pong;
mod terminal;

use core::convert::Infallible;
use core::mem::MaybeUninit;

use foretick::{
    Client, ClientConfig, Error, Micros, Peer, Plan, SECOND, Seat, Server, ServerConfig, Status,
    plan,
};
use panic_halt as _;

use board::Board;
use line::Line;
use pong::{CLIENT, PACKET, Pong, SCHEMA, SERVER};
use terminal::Terminal;

const IS_HOST: bool = cfg!(feature = "host");
const FRAME: Micros = SECOND / 60;
const HERE: Peer = Peer(0);
const GUEST: Peer = Peer(1);

// The compiler checks these and lays them out, so the firmware has no code for that.
const CLIENT_PLAN: Plan<ClientConfig> = plan!(Client, SCHEMA, CLIENT);
const SERVER_PLAN: Plan<ServerConfig> = plan!(Server, SCHEMA, SERVER);

/// All the RAM that the engine takes. As statics, `size` counts it and the linker checks it.
static mut CLIENT_MEMORY: (MaybeUninit<Client>, [u64; CLIENT_PLAN.words()]) =
    (MaybeUninit::uninit(), [0; _]);
static mut SERVER_MEMORY: (MaybeUninit<Server>, [u64; SERVER_PLAN.words()]) =
    (MaybeUninit::uninit(), [0; _]);
static mut SEATS: MaybeUninit<[Seat; 2]> = MaybeUninit::uninit();

#[board::entry]
fn main() -> ! {
    let mut board = board::start();
    let Err(error) = play(&mut board);
    if cfg!(feature = "explain") {
        terminal::explain(board.terminal(), &error);
    }
    panic!()
}

/// Call it only once. It is apart, so that the stack which it needs is given back.
#[inline(never)]
unsafe fn make_client() -> Result<&'static mut Client<'static>, Error> {
    let memory = &raw mut CLIENT_MEMORY;
    // SAFETY: nothing else names that static.
    let (place, block) = unsafe { &mut *memory };
    Client::planned_in(&CLIENT_PLAN, place, block)
}

/// The same for the server.
#[inline(never)]
unsafe fn make_server() -> Result<&'static mut Server<'static>, Error> {
    let memory = &raw mut SERVER_MEMORY;
    let seats = &raw mut SEATS;
    // SAFETY: nothing else names those statics.
    let ((place, block), seats) = unsafe { (&mut *memory, &mut *seats) };
    Server::planned_in(&SERVER_PLAN, place, block, seats.write(Default::default()))
}

fn play(board: &mut impl Board) -> Result<Infallible, Error> {
    // SAFETY: this function runs once, and calls each of these once.
    let client = unsafe { make_client()? };
    let mut server = if IS_HOST {
        Some(unsafe { make_server()? })
    } else {
        None
    };
    let (mut line, mut terminal) = (Line::default(), Terminal::new());
    let (mut buffer, mut next_frame) = ([0; PACKET], 0);
    loop {
        let now = board.now();
        // Said once more where the compiler can see it, so that a guest has none of the server's code.
        let mut server = server.as_mut().filter(|_| IS_HOST);
        terminal.poll(board.terminal());
        match (line.poll(board.line()), &mut server) {
            (Some(packet), Some(server)) => server.receive(now, GUEST, packet)?,
            (Some(packet), None) => client.receive(now, packet)?,
            (None, _) => {}
        }

        if let Some(server) = server
            .as_mut()
            .filter(|server| server.next_tick_at() <= Some(now))
        {
            server.update(now, &mut Pong)?;
            while let Some((peer, packet)) = server.poll_packet(&mut buffer)? {
                if peer == HERE {
                    client.receive(now, packet)?
                } else {
                    line.send(packet)
                }
            }
        }

        if now >= next_frame {
            next_frame = now.max(next_frame + FRAME);
            if let Status::Disconnected(_) = client.status() {
                client.reconnect()?;
            }
            client.set_input(&terminal.take_command())?;
            client.update(now, &mut Pong)?;
            while let Some(packet) = client.poll_packet(&mut buffer)? {
                match &mut server {
                    Some(server) => server.receive(now, HERE, packet)?,
                    None => line.send(packet),
                }
            }
            terminal.draw(client);
        }
    }
}
