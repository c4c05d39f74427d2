//! A Raspberry Pi Pico: a Cortex-M0+. The line is on GP0 and GP1, and the terminal on GP4 and GP5 at 115,200 bit/s.

pub use rp2040_hal::entry;
use rp2040_hal::fugit::RateExtU32;
use rp2040_hal::uart::{
    DataBits, Enabled, StopBits, UartConfig, UartDevice, UartPeripheral, ValidUartPinout,
};
use rp2040_hal::{Clock, Sio, Timer, Watchdog, clocks, gpio, pac};

use super::{Board, Port};

#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

struct Pico<L, T> {
    timer: Timer,
    line: L,
    terminal: T,
}

pub fn start() -> impl Board {
    let pac::Peripherals {
        XOSC,
        CLOCKS,
        PLL_SYS,
        PLL_USB,
        WATCHDOG,
        RESETS: mut resets,
        TIMER,
        UART0,
        UART1,
        IO_BANK0,
        PADS_BANK0,
        SIO,
        ..
    } = pac::Peripherals::take().unwrap();
    let (resets, watchdog) = (&mut resets, &mut Watchdog::new(WATCHDOG));
    let clocks =
        clocks::init_clocks_and_plls(12_000_000, XOSC, CLOCKS, PLL_SYS, PLL_USB, resets, watchdog)
            .unwrap();
    let pins = gpio::Pins::new(IO_BANK0, PADS_BANK0, Sio::new(SIO).gpio_bank0, resets);
    let line = UartPeripheral::new(
        UART0,
        (pins.gpio0.into_function(), pins.gpio1.into_function()),
        resets,
    );
    let terminal = UartPeripheral::new(
        UART1,
        (pins.gpio4.into_function(), pins.gpio5.into_function()),
        resets,
    );
    let at = |baud: u32| UartConfig::new(baud.Hz(), DataBits::Eight, None, StopBits::One);
    Pico {
        timer: Timer::new(TIMER, resets, &clocks),
        line: line
            .enable(at(9600), clocks.peripheral_clock.freq())
            .unwrap(),
        terminal: terminal
            .enable(at(115_200), clocks.peripheral_clock.freq())
            .unwrap(),
    }
}

impl<L: Port, T: Port> Board for Pico<L, T> {
    fn now(&mut self) -> foretick::Micros {
        self.timer.get_counter().ticks() as foretick::Micros
    }

    fn line(&mut self) -> &mut impl Port {
        &mut self.line
    }

    fn terminal(&mut self) -> &mut impl Port {
        &mut self.terminal
    }
}

impl<D: UartDevice, P: ValidUartPinout<D>> Port for UartPeripheral<Enabled, D, P> {
    fn read(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.read_raw(&mut byte).ok().map(|_| byte[0])
    }

    fn write(&mut self, byte: u8) -> bool {
        self.write_raw(&[byte]).is_ok()
    }
}
