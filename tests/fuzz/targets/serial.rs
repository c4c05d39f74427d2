//! A serial line: whatever came before, a whole frame is read.

use foretick::serial::{Deframer, frame, frame_bytes};

use crate::Script;

pub fn serial(data: &[u8]) {
    let (script, mut buffer) = (&mut Script(data), [0; frame_bytes(255)]);
    let (packet, mut reader) = (script.bytes(), Deframer::<{ frame_bytes(255) }>::new());
    let whole = frame(packet, &mut buffer).unwrap();
    let mut damaged = whole.to_vec();
    script.damage(&mut damaged);
    for &byte in [data, &damaged, &whole[..whole.len() - 1]]
        .into_iter()
        .flatten()
    {
        reader.push(byte);
    }
    assert_eq!(reader.push(0), Some(packet));
}
