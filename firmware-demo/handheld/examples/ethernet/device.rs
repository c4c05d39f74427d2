//! The W5500 as a plain Ethernet device for smoltcp.

use embedded_hal::spi::SpiDevice;
use smoltcp::phy::{Device, DeviceCapabilities, RxToken, TxToken};
use smoltcp::time::Instant;
use w5500::bus::FourWire;
use w5500::raw_device::RawDevice;
use w5500::{MacAddress, UninitializedDevice};

const FRAME: usize = 1514;
/// What every W5500 has in its register VERSIONR.
const VERSION: u8 = 4;

pub struct W5500<S: SpiDevice> {
    chip: RawDevice<FourWire<S>>,
    incoming: [u8; FRAME],
}

pub struct Incoming<'d>(&'d [u8]);
pub struct Outgoing<'d, S: SpiDevice>(&'d mut RawDevice<FourWire<S>>);

impl<S: SpiDevice> W5500<S> {
    pub fn new(spi: S, mac: [u8; 6]) -> Self {
        let mut chip = UninitializedDevice::new(FourWire::new(spi));
        // SPI cannot tell that nothing is there, and the driver's raw mode does not ask.
        defmt::assert!(chip.version().ok() == Some(VERSION), "no W5500 answers");
        let chip = chip.initialize_macraw(MacAddress { octets: mac });
        Self {
            chip: defmt::unwrap!(chip.ok(), "the W5500 did not start"),
            incoming: [0; FRAME],
        }
    }
}

impl<S: SpiDevice> Device for W5500<S> {
    type RxToken<'d>
        = Incoming<'d>
    where
        S: 'd;
    type TxToken<'d>
        = Outgoing<'d, S>
    where
        S: 'd;

    fn receive(&mut self, _: Instant) -> Option<(Incoming<'_>, Outgoing<'_, S>)> {
        let len = self
            .chip
            .read_frame(&mut self.incoming)
            .ok()
            .filter(|&len| len > 0)?;
        Some((Incoming(&self.incoming[..len]), Outgoing(&mut self.chip)))
    }

    fn transmit(&mut self, _: Instant) -> Option<Outgoing<'_, S>> {
        Some(Outgoing(&mut self.chip))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = FRAME;
        capabilities
    }
}

impl RxToken for Incoming<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

impl<S: SpiDevice> TxToken for Outgoing<'_, S> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, write: F) -> R {
        let frame = &mut [0; FRAME][..len];
        let result = write(frame);
        if self.0.write_frame(frame).is_err() {
            defmt::warn!("a frame was not sent");
        }
        result
    }
}
