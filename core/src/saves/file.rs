//! A save's header, which guards the rest.

use alloc::vec::Vec;

use crate::bits::Reader;
use crate::error::{Error, SaveError};
use crate::recording::framing::CRC;

/// As in PNG, its first and last bytes show a transfer that took the file for text.
const MAGIC: &[u8; 8] = b"\x89FTSAV\r\n";
const VERSION: u8 = 1;

pub(super) fn seal(body: &[u8]) -> Vec<u8> {
    let numbers = [body.len() as u32, CRC.checksum(body)].map(u32::to_le_bytes);
    [MAGIC, &[VERSION][..], numbers.as_flattened(), body].concat()
}

/// The schema's document, and all that follows it.
pub(super) fn open(file: &[u8]) -> Result<(&str, Reader<'_>), SaveError> {
    let rest = match file.strip_prefix(MAGIC) {
        Some([VERSION, rest @ ..]) => rest,
        Some([0, ..]) => return Err(SaveError::Damaged),
        Some(&[version, ..]) => return Err(SaveError::Newer { version }),
        _ if MAGIC.starts_with(file) => return Err(SaveError::Cut),
        _ => return Err(SaveError::Foreign),
    };
    let (numbers, body) = rest.split_first_chunk::<8>().ok_or(SaveError::Cut)?;
    let [len, checksum] = bytemuck::cast::<_, [u32; 2]>(*numbers).map(u32::from_le);
    if body.len() < len as usize {
        return Err(SaveError::Cut);
    }
    if body.len() > len as usize || CRC.checksum(body) != checksum {
        return Err(SaveError::Damaged);
    }
    let mut from = Reader::new(body);
    let document = from
        .counted_bytes()
        .and_then(|it| core::str::from_utf8(it).ok());
    Ok((document.ok_or(SaveError::Malformed)?, from))
}

/// Checks a save, and gives the schema that it was made with, as a document for
/// `OwnedSchema::from_json`.
pub fn saved_schema(save: &[u8]) -> Result<&str, Error> {
    Ok(open(save)?.0)
}
