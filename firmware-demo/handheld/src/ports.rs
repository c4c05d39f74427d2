//! Moves bytes between the chip's USB and UART and two pairs of queues, from a timer's interrupt.
//!
//! USB must be polled every 10 ms, and the UART holds only 2.7 ms of bytes. A frame can take longer than either.

use core::cell::RefCell;

use arena_rules::{SMALL_PACKET, USB_ID};
use critical_section::Mutex;
use foretick::serial::frame_bytes;
use heapless::Deque;
use rp2040_hal::gpio::{FunctionUart, Pin, PullUp, bank0};
use rp2040_hal::uart::{Enabled, UartPeripheral};
use rp2040_hal::{pac, usb};
use usb_device::bus::UsbBusAllocator;
use usb_device::prelude::{StringDescriptors, UsbDevice, UsbDeviceBuilder, UsbVidPid};
use usbd_serial::SerialPort;

pub type Usb = usb::UsbBus;
type UartPin<I> = Pin<I, FunctionUart, PullUp>;
pub type Uart = UartPeripheral<Enabled, pac::UART0, (UartPin<bank0::Gpio0>, UartPin<bank0::Gpio1>)>;

pub const FRAME: usize = frame_bytes(SMALL_PACKET);

pub struct Queues {
    pub incoming: Deque<u8, 1024>,
    pub outgoing: Deque<u8, FRAME>,
}

#[derive(Clone, Copy)]
pub enum Port {
    Usb,
    Cable,
}

struct Devices {
    usb: UsbDevice<'static, Usb>,
    serial: SerialPort<'static, Usb>,
    uart: Uart,
}

static DEVICES: Mutex<RefCell<Option<Devices>>> = Mutex::new(RefCell::new(None));
static QUEUES: Mutex<RefCell<[Queues; 2]>> = Mutex::new(RefCell::new(
    [const {
        Queues {
            incoming: Deque::new(),
            outgoing: Deque::new(),
        }
    }; 2],
));

impl Port {
    /// The interrupt waits meanwhile, so be brief.
    pub fn with<T>(self, work: impl FnOnce(&mut Queues) -> T) -> T {
        critical_section::with(|token| work(&mut QUEUES.borrow_ref_mut(token)[self as usize]))
    }
}

pub fn start(bus: &'static UsbBusAllocator<Usb>, uart: Uart) {
    let serial = SerialPort::new(bus);
    let names = StringDescriptors::default()
        .manufacturer("foretick")
        .product("foretick handheld");
    let builder = UsbDeviceBuilder::new(bus, UsbVidPid(USB_ID.0, USB_ID.1)).strings(&[names]);
    let builder = defmt::unwrap!(builder.and_then(|it| it.max_packet_size_0(64)).ok());
    let usb = builder.device_class(usbd_serial::USB_CLASS_CDC).build();
    critical_section::with(|token| DEVICES.replace(token, Some(Devices { usb, serial, uart })));
}

/// Call it every millisecond. The emulator finds it by name, to measure that.
#[inline(never)]
#[unsafe(no_mangle)]
pub fn serve_ports() {
    critical_section::with(|token| {
        let Some(Devices { usb, serial, uart }) = &mut *DEVICES.borrow_ref_mut(token) else {
            return;
        };
        let [of_usb, of_cable] = &mut *QUEUES.borrow_ref_mut(token);
        usb.poll(&mut [serial]);
        of_usb.fill(|bytes| serial.read(bytes).unwrap_or(0));
        of_usb.drain(|bytes| serial.write(bytes).unwrap_or(0));
        // A byte with an error is left out, which costs the frame that it is in.
        of_cable.fill(|bytes| uart.read_raw(bytes).unwrap_or(0));
        of_cable.drain(|bytes| {
            uart.write_raw(bytes)
                .map_or(0, |rest| bytes.len() - rest.len())
        });
    });
}

impl Queues {
    fn fill(&mut self, mut read: impl FnMut(&mut [u8]) -> usize) {
        let mut bytes = [0; 64];
        while self.incoming.len() + bytes.len() <= self.incoming.capacity()
            && let len @ 1.. = read(&mut bytes)
        {
            self.incoming.extend(&bytes[..len]);
        }
    }

    fn drain(&mut self, write: impl FnOnce(&[u8]) -> usize) {
        if !self.outgoing.is_empty() {
            for _ in 0..write(self.outgoing.as_slices().0) {
                self.outgoing.pop_front();
            }
        }
    }
}
