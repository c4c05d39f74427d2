//! What `footprint` is weighed against: the start-up code, a logger, and the routines for arithmetic and
//! copying that any game on this chip links, with the firmware's own for `f32`. It is never run.

#![no_std]
#![no_main]

#[path = "../src/floats/mod.rs"]
mod floats;

use core::hint::black_box;

use {defmt_rtt as _, rp2040_hal as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (real, long, mut bytes) = black_box((1.0_f32, 1_i64, [0_u8; 64]));
    black_box((
        (real + real * real) / (real - 1.0) < real,
        real as i32,
        long as i32 as f32,
    ));
    black_box((long * long / (long + 1), long as i32 / (long as i32 + 1)));
    bytes.copy_within(..long as usize, 1);
    black_box(bytes).copy_from_slice(black_box(&bytes));
    defmt::info!("{}", long);
    panic!()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}
