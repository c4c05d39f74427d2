//! A bot that plays the arena on an ordinary server, from a WIZnet W5500-EVB-Pico. It has not run on a board.
//!
//! It waits for a token's 2,048 bytes on GP1, at 115,200 bit/s. A token serves once, so each start needs a new one.

#![no_std]
#![no_main]

mod device;
#[path = "../../src/floats/mod.rs"]
mod floats;

use core::net::Ipv4Addr;

use arena_rules::{Arena, Bot, CLIENT_PLAN, ClientBlock};
use arena_udp::{Address, Connection, Memory};
use embedded_hal_bus::spi::ExclusiveDevice;
use foretick::secure::{SecureStatus, Token};
use foretick::{Client, Micros, SECOND};
use rp2040_hal::fugit::RateExtU32;
use rp2040_hal::gpio::{FunctionSpi, PinState, Pins};
use rp2040_hal::rosc::RingOscillator;
use rp2040_hal::uart::{UartConfig, UartPeripheral};
use rp2040_hal::{Clock, Sio, Spi, Timer, Watchdog, clocks, pac};
use static_cell::ConstStaticCell;
use {defmt_rtt as _, panic_probe as _};

#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

const ADDRESS: Address = Address {
    mac: [2, 0, 0, 0, 0, 2],
    ip: Ipv4Addr::new(192, 168, 1, 77),
    prefix: 24,
    gateway: Ipv4Addr::new(192, 168, 1, 1),
};

static BLOCK: ConstStaticCell<ClientBlock> = ConstStaticCell::new([0; _]);

#[rp2040_hal::entry]
fn main() -> ! {
    let mut chip = defmt::unwrap!(pac::Peripherals::take());
    let (resets, watchdog) = (&mut chip.RESETS, &mut Watchdog::new(chip.WATCHDOG));
    let clocks = clocks::init_clocks_and_plls(
        12_000_000,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        resets,
        watchdog,
    );
    let clocks = defmt::unwrap!(clocks.ok());
    let timer = Timer::new(chip.TIMER, resets, &clocks);
    let now = || timer.get_counter().ticks() as Micros;
    let pins = Pins::new(
        chip.IO_BANK0,
        chip.PADS_BANK0,
        Sio::new(chip.SIO).gpio_bank0,
        resets,
    );

    let _out_of_reset = pins.gpio20.into_push_pull_output_in_state(PinState::High);
    // The chip's interrupt line is active when low, and a Pico's pins start pulled down.
    let _interrupt = pins.gpio21.into_pull_up_input();
    let uart = UartPeripheral::new(
        chip.UART0,
        (pins.gpio0.into_function(), pins.gpio1.into_function()),
        resets,
    );
    let uart = defmt::unwrap!(
        uart.enable(UartConfig::default(), clocks.peripheral_clock.freq())
            .ok()
    );
    let mut bytes = [0; Token::BYTES];
    defmt::unwrap!(uart.read_full_blocking(&mut bytes).ok());
    let token = defmt::unwrap!(Token::from_bytes(&bytes));

    // The ring oscillator's bits are biased, so each of these is folded from 64 of them.
    let noise = RingOscillator::new(chip.ROSC).initialize();
    let entropy = [0; 32].map(|_| {
        (0..512).fold(0_u8, |byte, _| {
            byte.rotate_left(1) ^ u8::from(noise.get_random_bit())
        })
    });

    let lines = (
        pins.gpio19.into_function::<FunctionSpi>(),
        pins.gpio16.into_function::<FunctionSpi>(),
        pins.gpio18.into_function::<FunctionSpi>(),
    );
    let spi = Spi::<_, _, _, 8>::new(chip.SPI0, lines).init(
        resets,
        clocks.peripheral_clock.freq(),
        20.MHz(),
        embedded_hal::spi::MODE_0,
    );
    let Ok(spi) = ExclusiveDevice::new_no_delay(spi, pins.gpio17.into_push_pull_output());
    let mut device = device::W5500::new(spi, ADDRESS.mac);

    let mut memory = Memory::EMPTY;
    let mut connection =
        Connection::new(&mut device, &mut memory, &ADDRESS, &token, now(), entropy);
    let mut place = core::mem::MaybeUninit::uninit();
    let client = defmt::unwrap!(Client::planned_in(&CLIENT_PLAN, &mut place, BLOCK.take()));
    let (mut bot, mut next_frame) = (Bot::new(1), 0);
    defmt::info!(
        "memory network={}",
        size_of_val(&device) + size_of::<Memory>() + size_of::<Connection>()
    );
    while !matches!(connection.status(), SecureStatus::Ended(_)) {
        defmt::unwrap!(connection.receive(now(), &mut device, client));
        if now() >= next_frame {
            next_frame = now() + SECOND / 40;
            defmt::unwrap!(client.set_input(&bot.command(client, now())));
            defmt::unwrap!(client.update(now(), &mut Arena));
            defmt::unwrap!(arena_rules::answer_level(client));
            defmt::unwrap!(connection.send(now(), &mut device, client));
        }
    }
    defmt::info!("{}", connection.status());
    cortex_m::peripheral::SCB::sys_reset()
}
