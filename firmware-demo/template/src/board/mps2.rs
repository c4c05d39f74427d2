//! Arm's MPS2 with a Cortex-M4F, which is QEMU's `mps2-an386`. The terminal is UART 0, and the line UART 1.

pub use cortex_m_rt::entry;

use super::{Board, Port};

const TICKS_PER_MICROSECOND: u64 = 25;
const TIMER: Registers = Registers(0x4000_0000);

/// A peripheral's address.
struct Registers(usize);

impl Registers {
    fn get(&self, word: usize) -> u32 {
        // SAFETY: this file names only registers that the board has.
        unsafe { (self.0 as *const u32).add(word).read_volatile() }
    }

    fn set(&self, word: usize, value: u32) {
        // SAFETY: as above.
        unsafe { (self.0 as *mut u32).add(word).write_volatile(value) }
    }
}

struct Mps2 {
    uarts: [Registers; 2],
    ticks: u64,
}

pub fn start() -> impl Board {
    let uarts = [Registers(0x4000_4000), Registers(0x4000_5000)];
    for uart in &uarts {
        // The divider for 115,200 bit/s, and then both directions on.
        uart.set(4, 217);
        uart.set(2, 0b11);
    }
    // The reload value, and then on.
    TIMER.set(2, u32::MAX);
    TIMER.set(0, 1);
    Mps2 { uarts, ticks: 0 }
}

impl Board for Mps2 {
    fn now(&mut self) -> foretick::Micros {
        // The timer counts down, and wraps every 171 s.
        self.ticks += u64::from((!TIMER.get(1)).wrapping_sub(self.ticks as u32));
        (self.ticks / TICKS_PER_MICROSECOND) as foretick::Micros
    }

    fn line(&mut self) -> &mut impl Port {
        &mut self.uarts[1]
    }

    fn terminal(&mut self) -> &mut impl Port {
        &mut self.uarts[0]
    }
}

/// Word 0 is the data. Word 1 says whether each direction's buffer is full.
impl Port for Registers {
    fn read(&mut self) -> Option<u8> {
        (self.get(1) & 0b10 != 0).then(|| self.get(0) as u8)
    }

    fn write(&mut self, byte: u8) -> bool {
        (self.get(1) & 0b01 == 0)
            .then(|| self.set(0, byte.into()))
            .is_some()
    }
}
