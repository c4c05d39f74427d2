#![no_std]
#![no_main]

use core::hint::black_box;
use core::mem::MaybeUninit;

use foretick::{Error, Peer, Seat, Server};
use sizes::{SERVER, Walk, direct};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        _ = black_box(play());
    }
}

fn play() -> Result<(), Error> {
    let mut block = [0; SERVER.words()];
    let mut seats: [Seat; 2] = Default::default();
    let mut place = MaybeUninit::uninit();
    let server = Server::planned_in(&SERVER, &mut place, &mut block, &mut seats)?;
    loop {
        server.receive(black_box(0), black_box(Peer(0)), black_box(&[]))?;
        direct(server)?;
        server.update(black_box(0), &mut Walk)?;
        black_box(server.poll_packet(black_box(&mut []))?);
    }
}
