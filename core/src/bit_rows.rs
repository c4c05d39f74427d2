//! A bit for each slot in each of some snapshots, or for each player.

use crate::storage::stored;

stored! {
    pub(crate) struct BitRows(rows: usize, len: usize) {
        slices {
            pub words: [u32; rows.saturating_mul(len.div_ceil(32))],
        }
        values {
            stride: usize = len.div_ceil(32),
        }
    }
}

impl BitRows<'_> {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize, at: usize) -> bool {
        self.words[row * self.stride + at / 32] >> (at % 32) & 1 != 0
    }

    pub fn set(&mut self, row: usize, bits: core::ops::Range<usize>) {
        let mut at = bits.start;
        while at < bits.end {
            let len = (32 - at % 32).min(bits.end - at);
            self.words[row * self.stride + at / 32] |= u32::MAX >> (32 - len) << (at % 32);
            at += len;
        }
    }

    pub fn clear(&mut self, row: usize, at: usize) {
        self.words[row * self.stride + at / 32] &= !(1 << (at % 32));
    }

    pub fn clear_row(&mut self, row: usize) {
        self.words[row * self.stride..][..self.stride].fill(0);
    }

    pub fn clear_column(&mut self, at: usize) {
        self.words
            .iter_mut()
            .skip(at / 32)
            .step_by(self.stride.max(1))
            .for_each(|word| *word &= !(1 << (at % 32)));
    }
}
