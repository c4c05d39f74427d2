//! A bit for each slot in each of some snapshots, or for each player.

use core::ops::Range;

use crate::storage::stored;

stored! {
    pub(crate) struct BitRows(rows: usize, len: usize) {
        slices {
            pub words: [u32; rows.saturating_mul(len.div_ceil(32))],
        }
        fixed {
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

    /// The stretches of set bits among `bits`. A long one comes in pieces.
    #[inline]
    pub fn runs(&self, row: usize, mut bits: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        core::iter::from_fn(move || {
            while !bits.is_empty() {
                let at = bits.start;
                let word = self.words[row * self.stride + bits.start / 32] >> (bits.start % 32);
                if word & 1 != 0 {
                    bits.start += word.trailing_ones() as usize;
                    return Some(at..bits.start.min(bits.end));
                }
                bits.start += (word.trailing_zeros() as usize).min(32 - at % 32);
            }
            None
        })
    }

    pub fn set(&mut self, row: usize, bits: Range<usize>) {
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
