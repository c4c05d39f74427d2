//! From a path to text.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::prelude::rust_2024::*;

use super::FileError;

/// A larger file is refused before it is read: 64 MiB, or about four million samples.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub(super) fn load(path: &Path) -> Result<Vec<u8>, FileError> {
    let file = File::open(path).map_err(FileError::whole)?;
    check_size(file.metadata().map_err(FileError::whole)?.len())?;
    // A pipe or a device has no size to check beforehand.
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(FileError::whole)?;
    Ok(bytes)
}

pub(super) fn check_size(bytes: u64) -> Result<(), FileError> {
    if bytes > MAX_FILE_BYTES {
        Err(FileError::whole(
            "the file is larger than the limit of 64 MiB",
        ))
    } else {
        Ok(())
    }
}

/// The text, with `\n` between lines. It is UTF-8 unless a byte-order mark says otherwise.
/// Only ASCII matters, so bytes of a legacy encoding do no harm.
pub(super) fn decode(bytes: &[u8]) -> Result<String, FileError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // Old DOS tools end a file with Ctrl-Z.
    let text = text.trim_end_matches(['\u{1a}', '\0']);
    if text.contains('\0') {
        return Err(FileError::whole(
            "this is not a text file, or is UTF-16 with no byte-order mark; save it as CSV in UTF-8",
        ));
    }
    Ok(without_colours(text)
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// A terminal's codes begin with an escape and a bracket, and end with a letter.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next();
    let rest = pieces.map(|piece| {
        piece
            .split_once(|it: char| it.is_ascii_alphabetic())
            .map_or("", |(_, rest)| rest)
    });
    first.into_iter().chain(rest).collect()
}
