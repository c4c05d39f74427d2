//! Packets over a stream of bytes, such as a UART or USB serial.
//!
//! A frame is a zero, the packet and its CRC-32 (as in zip, little-endian) coded with COBS, and a
//! zero. No zero occurs inside, so after noise or half a frame the next frame is read whole.
//!
//! ```
//! use foretick::serial::{Deframer, frame, frame_bytes};
//!
//! let (mut buffer, mut deframer) = ([0; frame_bytes(64)], Deframer::<{ frame_bytes(64) }>::new());
//! let line = frame(b"hello", &mut buffer)?;
//! assert!(line.iter().any(|&byte| deframer.push(byte) == Some(b"hello")));
//! # Ok::<(), foretick::Error>(())
//! ```

use crate::Error;

/// A serial line is slow enough that a table is not worth its kilobyte of flash.
const CRC: crc::Crc<u32, crc::NoTable> = crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISO_HDLC);

/// The most bytes that a packet of this length takes as a frame.
pub const fn frame_bytes(packet: usize) -> usize {
    cobs::max_encoding_length(packet + size_of::<u32>()) + 2
}

/// Writes a packet's frame to `buffer`, which needs [`frame_bytes`].
pub fn frame<'b>(packet: &[u8], buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
    let needed = frame_bytes(packet.len());
    let given = buffer.len();
    let too_small = Error::BufferTooSmall { needed, given };
    let mut encoder = cobs::CobsEncoder::new(buffer.get_mut(1..needed).ok_or(too_small)?);
    for part in [packet, &CRC.checksum(packet).to_le_bytes()] {
        encoder.push(part).or(Err(too_small))?;
    }
    let end = 1 + encoder.finalize();
    (buffer[0], buffer[end]) = (0, 0);
    Ok(&buffer[..=end])
}

/// Finds packets in a stream. `N` is the [`frame_bytes`] of the longest; a longer frame is dropped.
#[derive(Clone, Debug)]
pub struct Deframer<const N: usize> {
    bytes: [u8; N],
    /// Since the last zero, even if they did not fit.
    len: usize,
    dropped: u64,
}

impl<const N: usize> Deframer<N> {
    /// One that has read nothing.
    pub const fn new() -> Self {
        Self {
            bytes: [0; N],
            len: 0,
            dropped: 0,
        }
    }

    /// Takes the next byte, and returns the packet that it completes, if it does.
    pub fn push(&mut self, byte: u8) -> Option<&[u8]> {
        if byte != 0 {
            self.bytes
                .get_mut(self.len)
                .into_iter()
                .for_each(|place| *place = byte);
            self.len = self.len.saturating_add(1);
            return None;
        }
        let len = Some(core::mem::take(&mut self.len)).filter(|&len| len > 0)?;
        let packet = self.bytes.get_mut(..len).and_then(|frame| {
            let len = cobs::decode_in_place(frame).ok()?;
            let (packet, check) = frame.get(..len)?.split_last_chunk()?;
            (CRC.checksum(packet).to_le_bytes() == *check).then_some(packet)
        });
        self.dropped += u64::from(packet.is_none());
        packet
    }

    /// How many frames were damaged, cut short or too long.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

impl<const N: usize> Default for Deframer<N> {
    fn default() -> Self {
        Self::new()
    }
}
