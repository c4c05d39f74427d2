//! Buffers in a checkpoint.

use super::{Buf, PerSlot, Pod};
use crate::bits::{Reader, Writer};
use crate::checkpoint::Kept;

/// Most of a client's storage is never used, so runs of zeros are left out, in steps of this many
/// bytes.
const STEP: usize = 32;

impl<T: Pod> Kept for Buf<'_, T> {
    fn save(&self, out: &mut Writer) {
        let mut rest: &[u8] = bytemuck::cast_slice(self);
        while !rest.is_empty() {
            let mut run = |of_zeros: bool| {
                let is_alike =
                    |chunk: &&[u8]| (chunk.iter().fold(0, |all, byte| all | byte) == 0) == of_zeros;
                let len = (rest.chunks(STEP).take_while(is_alike).count() * STEP).min(rest.len());
                rest.split_off(..len).unwrap_or_default()
            };
            out.small(run(true).len() as u32);
            out.counted_bytes(run(false));
        }
    }

    fn load(&mut self, from: &mut Reader) -> Option<()> {
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(self);
        while !rest.is_empty() {
            rest.split_off_mut(..from.small()? as usize)?.fill(0);
            let bytes = from.counted_bytes()?;
            rest.split_off_mut(..bytes.len())?.copy_from_slice(bytes);
        }
        Some(())
    }
}

impl<S, T: Pod> Kept for PerSlot<'_, S, T> {
    fn save(&self, out: &mut Writer) {
        self.0.save(out);
    }

    fn load(&mut self, from: &mut Reader) -> Option<()> {
        self.0.load(from)
    }
}
