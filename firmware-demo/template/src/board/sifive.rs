//! A RISC-V with SiFive's peripherals, which is QEMU's `sifive_u`. The terminal is UART 0, and the line UART 1.

pub use riscv_rt::entry;

use super::{Board, Port};

/// The low half of a count of microseconds.
const TIME: *const u32 = 0x0200_bff8 as _;
/// Set in a UART's first word if it is full, and in its second if nothing has come.
const BUSY: u32 = 1 << 31;

struct Uart(*mut u32);

struct SiFive {
    uarts: [Uart; 2],
    now: foretick::Micros,
}

pub fn start() -> impl Board {
    let uarts = [Uart(0x1001_0000 as _), Uart(0x1001_1000 as _)];
    for Uart(registers) in &uarts {
        // SAFETY: these are its registers that turn sending and receiving on.
        [2, 3]
            .into_iter()
            .for_each(|word| unsafe { registers.add(word).write_volatile(1) });
    }
    SiFive { uarts, now: 0 }
}

impl Board for SiFive {
    fn now(&mut self) -> foretick::Micros {
        // SAFETY: the board has this register.
        self.now += i64::from(unsafe { TIME.read_volatile() }.wrapping_sub(self.now as u32));
        self.now
    }

    fn line(&mut self) -> &mut impl Port {
        &mut self.uarts[1]
    }

    fn terminal(&mut self) -> &mut impl Port {
        &mut self.uarts[0]
    }
}

impl Port for Uart {
    fn read(&mut self) -> Option<u8> {
        // SAFETY: that is its register for what has come.
        let word = unsafe { self.0.add(1).read_volatile() };
        (word & BUSY == 0).then_some(word as u8)
    }

    fn write(&mut self, byte: u8) -> bool {
        // SAFETY: that is its register for what to send.
        unsafe {
            (self.0.read_volatile() & BUSY == 0)
                .then(|| self.0.write_volatile(byte.into()))
                .is_some()
        }
    }
}
