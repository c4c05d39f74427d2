//! The client engine alone, with a step that does nothing, to weigh it. It is never run.

#![no_std]
#![no_main]

#[path = "../src/floats/mod.rs"]
mod floats;

use core::hint::black_box;
use core::mem::MaybeUninit;

use arena_rules::{CLIENT_PLAN, ClientBlock, Command, Kill, SMALL_PACKET, Ship};
use foretick::{Client, Error, World};
use static_cell::ConstStaticCell;
use {defmt_rtt as _, rp2040_hal as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    static BLOCK: ConstStaticCell<ClientBlock> = ConstStaticCell::new([0; _]);
    black_box(&play(BLOCK.take()));
    panic!()
}

fn play(block: &mut ClientBlock) -> Result<(), Error> {
    let mut place = MaybeUninit::uninit();
    let client = Client::planned_in(&CLIENT_PLAN, &mut place, block)?;
    let mut step = |world: &mut World| black_box((world, Ok(()))).1;
    loop {
        client.receive(black_box(0), black_box(&[]))?;
        client.set_input(&black_box(Command::default()))?;
        client.send(&black_box(Kill::default()))?;
        client.update(black_box(0), &mut step)?;
        black_box(client.poll_packet(&mut [0; SMALL_PACKET])?);
        client.events().for_each(|event| _ = black_box(event));
        client.view::<Ship>().for_each(|ship| _ = black_box(ship));
        black_box(client.stats());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}
