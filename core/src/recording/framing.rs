//! A file is a header and then parts, each with a checksum. A part is entries, each a tag, a length
//! and a body.

use core::ops::Range;

use super::Tag;
use crate::error::RecordingError;

/// A larger recording is refused before it is read: 1 GiB.
pub const MAX_RECORDING_BYTES: usize = 1 << 30;

/// As in PNG, its first and last bytes show a transfer that took the file for text.
const MAGIC: &[u8; 8] = b"\x89FTREC\r\n";
pub(super) const VERSION: u8 = 2;
pub(crate) const HEADER_BYTES: usize = MAGIC.len() + 2;
/// The payload's length, that again with its bits flipped, and the payload's checksum.
pub(crate) const PART_HEADER_BYTES: usize = 12;

/// A part's last entry is its link: the checksum of the part that it follows.
pub(crate) const LINK_BYTES: usize = 6;

/// The larger table is several times as fast, and 15 KB more to download.
type Table = crc::Table<{ if cfg!(feature = "std") { 16 } else { 1 } }>;
pub(crate) static CRC: crc::Crc<u32, Table> = crc::Crc::<u32, Table>::new(&crc::CRC_32_ISO_HDLC);

/// Who made a recording.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Side {
    Server,
    Client,
}

pub(crate) fn header(side: Side) -> [u8; HEADER_BYTES] {
    let mut header = [VERSION; HEADER_BYTES];
    header[..MAGIC.len()].copy_from_slice(MAGIC);
    header[HEADER_BYTES - 1] = side as u8;
    header
}

/// The version, and who made it.
pub(crate) fn read_header(file: &[u8]) -> Result<(u8, Side), RecordingError> {
    match file.strip_prefix(MAGIC) {
        Some(&[version @ 1..=VERSION, 0, ..]) => Ok((version, Side::Server)),
        Some(&[version @ 1..=VERSION, 1, ..]) => Ok((version, Side::Client)),
        Some(&[version, ..]) if version > VERSION => Err(RecordingError::Newer { version }),
        Some([_, _, ..]) => Err(RecordingError::Damaged { at: MAGIC.len() }),
        None if !MAGIC.starts_with(file) => Err(RecordingError::Foreign),
        _ => Err(RecordingError::Empty),
    }
}

/// Ties each part to the one before, so that a piece which is missing, doubled or out of order
/// shows. A state is coded against the last, so what came after such a piece would be wrong.
///
/// A checkpoint's part is left out of a file unless it opens that, so no part follows it: it only
/// says where it is.
#[derive(Default)]
pub(crate) struct Chain {
    /// The checksum of the last part.
    last: u32,
    parts: usize,
}

impl Chain {
    /// Fills the header at the start of a part, and the link at its end.
    pub fn seal(&mut self, part: &mut [u8]) {
        let (header, payload) = part.split_at_mut(PART_HEADER_BYTES);
        let link = payload.len() - LINK_BYTES;
        payload[link..].copy_from_slice(&self.link());
        let len = payload.len() as u32;
        let checksum = CRC.checksum(payload);
        header.copy_from_slice([len, !len, checksum].map(u32::to_le_bytes).as_flattened());
        if !is_checkpoint(part) {
            self.last = checksum;
        }
    }

    /// Takes a file's next part, whose checksum is right. Returns whether it belongs there.
    pub fn follow(&mut self, part: &[u8]) -> bool {
        self.parts += 1;
        if is_checkpoint(part) {
            self.last = part.last_chunk().copied().map_or(0, u32::from_le_bytes);
            return self.parts == 2;
        }
        let follows = part.ends_with(&self.link());
        self.last = part_header(part).map_or(0, |[.., checksum]| checksum);
        follows
    }

    fn link(&self) -> [u8; LINK_BYTES] {
        let mut link = [Tag::Link as u8, 4, 0, 0, 0, 0];
        link[2..].copy_from_slice(&self.last.to_le_bytes());
        link
    }
}

pub(crate) fn is_checkpoint(part: &[u8]) -> bool {
    part.get(PART_HEADER_BYTES) == Some(&(Tag::Checkpoint as u8))
}

fn part_header(bytes: &[u8]) -> Option<[u32; 3]> {
    let header = bytes.get(..PART_HEADER_BYTES)?;
    Some(bytemuck::pod_read_unaligned::<[u32; 3]>(header).map(u32::from_le))
}

/// The parts that were sealed here, each with its header.
pub(crate) fn sealed_parts(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    core::iter::from_fn(move || {
        bytes.split_off(..PART_HEADER_BYTES + part_header(bytes)?[0] as usize)
    })
}

/// Where the payload of the part `at` is, or none if the file was cut before its end.
pub(crate) fn read_part(file: &[u8], at: usize) -> Result<Option<Range<usize>>, RecordingError> {
    let Some([len, flipped, checksum]) = part_header(&file[at..]) else {
        return Ok(None);
    };
    let start = at + PART_HEADER_BYTES;
    let end = if flipped == !len {
        start.saturating_add(len as usize)
    } else {
        start
    };
    match file.get(start..end) {
        None => Ok(None),
        Some(payload) if flipped == !len && CRC.checksum(payload) == checksum => {
            Ok(Some(start..end))
        }
        // After a power cut, a file may have its length but zeros for its last blocks.
        Some(_) if file[end - 1..].iter().all(|&byte| byte == 0) && ends_in_zeros(file) => Ok(None),
        Some(_) => Err(RecordingError::Damaged { at }),
    }
}

/// More of them than any entry ends in.
fn ends_in_zeros(file: &[u8]) -> bool {
    file.ends_with(&[0; PART_HEADER_BYTES])
}

/// Writes a body's length, seven bits to a byte, and returns how many bytes that took.
pub(crate) fn write_length(mut len: usize, out: &mut [u8; 5]) -> usize {
    let mut used = 0;
    while len >= 0x80 {
        out[used] = len as u8 | 0x80;
        len >>= 7;
        used += 1;
    }
    out[used] = len as u8;
    used + 1
}

/// Takes the next entry's tag and body.
pub(crate) fn read_entry<'b>(bytes: &mut &'b [u8]) -> Option<(u8, &'b [u8])> {
    let tag = *bytes.split_off_first()?;
    let length = bytes.split_off(..=bytes.iter().take(5).position(|&byte| byte < 0x80)?)?;
    let len = length
        .iter()
        .rev()
        .fold(0, |len, &byte| len << 7 | u64::from(byte & 0x7f));
    Some((tag, bytes.split_off(..len.try_into().ok()?)?))
}
