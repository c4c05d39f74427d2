//! What `ethernet` is weighed against: the same bot and client, with no network. It is never run.

#![no_std]
#![no_main]

#[path = "../src/floats/mod.rs"]
mod floats;

use core::hint::black_box;
use core::mem::MaybeUninit;

use arena_rules::{Arena, Bot, CLIENT_PLAN, ClientBlock, SMALL_PACKET};
use foretick::Client;
use static_cell::ConstStaticCell;
use {defmt_rtt as _, panic_probe as _};

#[rp2040_hal::entry]
fn main() -> ! {
    static BLOCK: ConstStaticCell<ClientBlock> = ConstStaticCell::new([0; _]);
    let mut place = MaybeUninit::uninit();
    let client = defmt::unwrap!(Client::planned_in(&CLIENT_PLAN, &mut place, BLOCK.take()));
    let mut bot = Bot::new(1);
    loop {
        defmt::unwrap!(client.receive(black_box(0), black_box(&[])));
        defmt::unwrap!(client.set_input(&bot.command(client, black_box(0))));
        defmt::unwrap!(client.update(black_box(0), &mut Arena));
        defmt::unwrap!(arena_rules::answer_level(client));
        black_box(defmt::unwrap!(client.poll_packet(&mut [0; SMALL_PACKET])));
    }
}
