//! Packets to and from the bridge, over USB serial. Nothing here waits.

use arena_rules::{SMALL_PACKET, USB_ID};
use foretick::serial::{Deframer, frame, frame_bytes};
use heapless::Deque;
use usb_device::bus::UsbBusAllocator;
use usb_device::prelude::{StringDescriptors, UsbDevice, UsbDeviceBuilder, UsbVidPid};
use usbd_serial::SerialPort;

use crate::board::Usb;

const FRAME: usize = frame_bytes(SMALL_PACKET);
/// So that a host that floods the line cannot stop the frames.
const READS_AT_ONCE: usize = 16;

pub struct Link {
    device: UsbDevice<'static, Usb>,
    port: SerialPort<'static, Usb>,
    deframer: Deframer<FRAME>,
    waiting: Deque<u8, FRAME>,
    /// Packets that were dropped because the host was not reading.
    pub unsent: u32,
}

impl Link {
    pub fn new(bus: &'static UsbBusAllocator<Usb>) -> Self {
        let port = SerialPort::new(bus);
        let names = StringDescriptors::default().manufacturer("foretick").product("foretick handheld");
        let builder = UsbDeviceBuilder::new(bus, UsbVidPid(USB_ID.0, USB_ID.1)).strings(&[names]);
        let device = defmt::unwrap!(builder.and_then(|it| it.max_packet_size_0(64)).ok())
            .device_class(usbd_serial::USB_CLASS_CDC)
            .build();
        Self { device, port, deframer: Deframer::new(), waiting: Deque::new(), unsent: 0 }
    }

    /// Moves what bytes it can each way, and hands over each packet that has come.
    pub fn poll(&mut self, mut take: impl FnMut(&[u8])) {
        let mut bytes = [0; 64];
        self.device.poll(&mut [&mut self.port]);
        for _ in 0..READS_AT_ONCE {
            let Ok(len @ 1..) = self.port.read(&mut bytes) else { break };
            bytes[..len].iter().for_each(|&byte| self.deframer.push(byte).map_or((), &mut take));
        }
        if !self.waiting.is_empty() {
            for _ in 0..self.port.write(self.waiting.as_slices().0).unwrap_or(0) {
                self.waiting.pop_front();
            }
        }
    }

    pub fn send(&mut self, packet: &[u8]) {
        match frame(packet, &mut [0; FRAME]) {
            Ok(frame) if self.waiting.len() + frame.len() <= FRAME => self.waiting.extend(frame),
            _ => self.unsent += 1,
        }
    }

    pub fn damaged(&self) -> u64 {
        self.deframer.dropped()
    }
}
