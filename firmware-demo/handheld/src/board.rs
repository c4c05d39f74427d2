//! All that is particular to a Raspberry Pi Pico with a Waveshare Pico-LCD-1.3. A port rewrites this file.

use core::cell::RefCell;

use cortex_m::peripheral::NVIC;
use critical_section::Mutex;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::DrawTarget;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal_bus::spi::ExclusiveDevice;
use foretick::Micros;
use mipidsi::interface::SpiInterface;
use mipidsi::options::{
    ColorInversion, HorizontalRefreshOrder, Orientation, RefreshOrder, Rotation,
    VerticalRefreshOrder,
};
use rp2040_hal::fugit::{ExtU32, RateExtU32};
use rp2040_hal::gpio::{DynPinId, FunctionSioInput, FunctionSpi, Pin, Pins, PullUp};
use rp2040_hal::pac::{self, Interrupt, interrupt};
use rp2040_hal::rosc::RingOscillator;
use rp2040_hal::timer::{Alarm, Alarm0};
use rp2040_hal::uart::{DataBits, StopBits, UartConfig, UartPeripheral};
use rp2040_hal::{Clock, Sio, Spi, Timer, Watchdog, clocks, usb};
use static_cell::{ConstStaticCell, StaticCell};
use usb_device::bus::UsbBusAllocator;

use crate::controls::{Key, Keys};
use crate::ports::{self, Usb};

#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

const CRYSTAL_HZ: u32 = 12_000_000;
const CABLE_BAUD: u32 = 115_200;
const KEY_A_PIN: usize = 15;

static ALARM: Mutex<RefCell<Option<Alarm0>>> = Mutex::new(RefCell::new(None));

pub struct Board {
    keys: [(Key, Pin<DynPinId, FunctionSioInput, PullUp>); 9],
    timer: Timer,
    watchdog: Watchdog,
    last_keys: Keys,
    /// Different on each start, but not fit for keys.
    pub seed: u64,
}

/// Sets up the chip and its ports, and gives its display of 240 × 240 pixels.
pub fn start() -> (Board, impl DrawTarget<Color = Rgb565>) {
    static BUS: StaticCell<UsbBusAllocator<Usb>> = StaticCell::new();
    static SPI_BUFFER: ConstStaticCell<[u8; 512]> = ConstStaticCell::new([0; _]);

    let mut chip = defmt::unwrap!(pac::Peripherals::take());
    if chip.WATCHDOG.reason().read().timer().bit() {
        defmt::warn!("the watchdog restarted the board");
    }
    let (mut watchdog, resets) = (Watchdog::new(chip.WATCHDOG), &mut chip.RESETS);
    let clocks = clocks::init_clocks_and_plls(
        CRYSTAL_HZ,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        resets,
        &mut watchdog,
    );
    let clocks = defmt::unwrap!(clocks.ok());
    let mut timer = Timer::new(chip.TIMER, resets, &clocks);
    let pins = Pins::new(
        chip.IO_BANK0,
        chip.PADS_BANK0,
        Sio::new(chip.SIO).gpio_bank0,
        resets,
    );

    let keys = [
        (Key::Up, pins.gpio2.into_pull_up_input().into_dyn_pin()),
        (Key::Down, pins.gpio18.into_pull_up_input().into_dyn_pin()),
        (Key::Left, pins.gpio16.into_pull_up_input().into_dyn_pin()),
        (Key::Right, pins.gpio20.into_pull_up_input().into_dyn_pin()),
        (Key::Stick, pins.gpio3.into_pull_up_input().into_dyn_pin()),
        (Key::A, pins.gpio15.into_pull_up_input().into_dyn_pin()),
        (Key::B, pins.gpio17.into_pull_up_input().into_dyn_pin()),
        (Key::X, pins.gpio19.into_pull_up_input().into_dyn_pin()),
        (Key::Y, pins.gpio21.into_pull_up_input().into_dyn_pin()),
    ];

    // The display takes a third of a second to start, so the ports come first. The pull-up quiets a loose wire.
    let cable = UartPeripheral::new(
        chip.UART0,
        (pins.gpio0.reconfigure(), pins.gpio1.reconfigure()),
        resets,
    );
    let format = UartConfig::new(CABLE_BAUD.Hz(), DataBits::Eight, None, StopBits::One);
    let cable = defmt::unwrap!(cable.enable(format, clocks.peripheral_clock.freq()).ok());
    let bus = usb::UsbBus::new(
        chip.USBCTRL_REGS,
        chip.USBCTRL_DPRAM,
        clocks.usb_clock,
        true,
        resets,
    );
    ports::start(BUS.init(UsbBusAllocator::new(bus)), cable);
    let mut alarm = defmt::unwrap!(timer.alarm_0());
    alarm.enable_interrupt();
    defmt::unwrap!(alarm.schedule(1.millis()).ok());
    critical_section::with(|token| ALARM.replace(token, Some(alarm)));
    // SAFETY: all that its handler shares is behind a critical section.
    unsafe { NVIC::unmask(Interrupt::TIMER_IRQ_0) };

    let lines = (
        pins.gpio11.into_function::<FunctionSpi>(),
        pins.gpio10.into_function::<FunctionSpi>(),
    );
    let spi = Spi::<_, _, _, 8>::new(chip.SPI1, lines);
    let spi = spi.init(
        resets,
        clocks.peripheral_clock.freq(),
        62_500.kHz(),
        embedded_hal::spi::MODE_0,
    );
    let Ok(spi) = ExclusiveDevice::new_no_delay(spi, pins.gpio9.into_push_pull_output());
    let interface = SpiInterface::new(spi, pins.gpio8.into_push_pull_output(), SPI_BUFFER.take());
    // Together these make MADCTL 0x70.
    let display = mipidsi::Builder::new(mipidsi::models::ST7789, interface)
        .reset_pin(pins.gpio12.into_push_pull_output())
        .display_size(240, 240)
        .orientation(Orientation::new().rotate(Rotation::Deg90))
        .refresh_order(RefreshOrder::new(
            VerticalRefreshOrder::BottomToTop,
            HorizontalRefreshOrder::LeftToRight,
        ))
        .invert_colors(ColorInversion::Inverted)
        .init(&mut timer);
    let Ok(()) = pins.gpio13.into_push_pull_output().set_high();

    let noise = RingOscillator::new(chip.ROSC).initialize();
    let seed = (0..256).fold(0_u64, |seed, _| {
        seed.rotate_left(7) ^ u64::from(noise.get_random_bit())
    });
    watchdog.pause_on_debug(true);
    watchdog.start(2.secs());
    (
        Board {
            keys,
            timer,
            watchdog,
            last_keys: Keys::default(),
            seed,
        },
        defmt::unwrap!(display.ok()),
    )
}

#[interrupt]
fn TIMER_IRQ_0() {
    critical_section::with(|token| {
        if let Some(alarm) = &mut *ALARM.borrow_ref_mut(token) {
            alarm.clear_interrupt();
            defmt::unwrap!(alarm.schedule(1.millis()).ok());
        }
    });
    ports::serve_ports();
}

impl Board {
    pub fn now(&self) -> Micros {
        self.timer.get_counter().ticks() as Micros
    }

    /// The keys that are down at this instant, bounces and all.
    pub fn keys(&mut self) -> Keys {
        critical_section::with(|_| {
            // SAFETY: this only reads.
            let control = unsafe { &*pac::IO_BANK0::ptr() }
                .gpio(KEY_A_PIN)
                .gpio_ctrl()
                .read();
            // After a reset of the bus, the work-around for USB borrows key A's pin for a moment.
            if control.funcsel().is_sio() {
                let keys = self.keys.iter_mut();
                self.last_keys = keys
                    .filter_map(|(key, pin)| (pin.is_low() == Ok(true)).then_some(*key))
                    .collect();
            }
        });
        self.last_keys
    }

    /// Unless this is called every two seconds, the board restarts.
    pub fn feed_watchdog(&self) {
        self.watchdog.feed();
    }

    /// Sleeps until the ports have next been served, which is a millisecond at most.
    pub fn sleep(&self) {
        cortex_m::asm::wfi();
    }
}
