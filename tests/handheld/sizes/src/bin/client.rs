#![no_std]
#![no_main]

use core::hint::black_box;
use core::mem::MaybeUninit;

use foretick::{Client, Error};
use sizes::{CLIENT, Command, Walk, Walker};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        _ = black_box(play());
    }
}

fn play() -> Result<(), Error> {
    let mut block = [0; CLIENT.words()];
    let mut place = MaybeUninit::uninit();
    let client = Client::planned_in(&CLIENT, &mut place, &mut block)?;
    loop {
        client.receive(black_box(0), black_box(&[]))?;
        client.set_input(&black_box(Command::default()))?;
        client.update(black_box(0), &mut Walk)?;
        black_box(client.poll_packet(black_box(&mut []))?);
        client.events().for_each(|event| _ = black_box(event));
        client.view::<Walker>().for_each(|it| _ = black_box(it));
    }
}
