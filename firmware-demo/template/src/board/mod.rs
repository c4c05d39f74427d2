//! All that the game needs of a board: a clock and two serial ports. The build's target picks the file.

#[cfg_attr(all(target_arch = "arm", target_abi = "eabi"), path = "pico.rs")]
#[cfg_attr(all(target_arch = "arm", target_abi = "eabihf"), path = "mps2.rs")]
#[cfg_attr(target_arch = "riscv32", path = "sifive.rs")]
mod chip;

pub use chip::{entry, start};

pub trait Board {
    /// Microseconds since any moment. It must not wrap.
    fn now(&mut self) -> foretick::Micros;
    /// To the other board, at 9,600 bit/s or more.
    fn line(&mut self) -> &mut impl Port;
    /// To the player's terminal.
    fn terminal(&mut self) -> &mut impl Port;
}

/// Neither call waits.
pub trait Port {
    fn read(&mut self) -> Option<u8>;
    /// Returns whether there was room.
    fn write(&mut self, byte: u8) -> bool;
}
