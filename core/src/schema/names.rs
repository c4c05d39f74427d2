//! A compiled schema's names. Each has room for the schema's longest.

use super::Sizes;
use crate::Name;
use crate::storage::stored;

stored! {
    pub(super) struct Names(sizes: &Sizes) {
        slices {
            bytes: [u8; sizes.names * sizes.longest_name],
        }
        fixed {
            stride: usize = sizes.longest_name,
        }
    }
}

impl Names<'_> {
    pub fn set(&mut self, number: usize, name: &str) {
        let place = &mut self.bytes[number * self.stride..][..self.stride];
        place
            .iter_mut()
            .zip(name.bytes())
            .for_each(|(to, byte)| *to = byte);
    }

    pub fn get(&self, number: usize) -> Name {
        Name::from_bytes(&self.bytes[number * self.stride..][..self.stride])
    }
}
