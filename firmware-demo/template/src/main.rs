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

type ClientBlock = [u64; CLIENT_PLAN.words()];
type ServerBlock = [u64; if IS_HOST { SERVER_PLAN.words() } else { 0 }];

/// All the RAM that the client and the server take, for a debugger or `objdump` to show.
#[unsafe(no_mangle)]
static ENGINE_BYTES: [usize; 2] = [
    size_of::<Client>() + size_of::<ClientBlock>(),
    size_of::<Server>() + size_of::<ServerBlock>() + size_of::<[Seat; 2]>(),
];

#[board::entry]
fn main() -> ! {
    core::hint::black_box(&ENGINE_BYTES);
    let Err(error) = play(board::start());
    panic!("{error}")
}

fn play(mut board: impl Board) -> Result<Infallible, Error> {
    let mut client_block: ClientBlock = [0; _];
    let mut server_block: ServerBlock = [0; _];
    let mut seats: [Seat; if IS_HOST { 2 } else { 0 }] = Default::default();
    let mut client_place = MaybeUninit::uninit();
    let mut server_place = MaybeUninit::uninit();
    let client = Client::planned_in(&CLIENT_PLAN, &mut client_place, &mut client_block)?;
    let mut server = None;
    if IS_HOST {
        server = Some(Server::planned_in(
            &SERVER_PLAN,
            &mut server_place,
            &mut server_block,
            &mut seats,
        )?);
    }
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
