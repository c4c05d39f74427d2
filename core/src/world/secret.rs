//! What the server's secret random numbers follow from. A client has no room for it.

use bytemuck::{Pod, Zeroable};

use crate::schema::Sizes;
use crate::storage::stored;

pub(crate) type Key = [u64; 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    key: Key,
    has_key: u64,
    /// How many numbers the running step has drawn. A rerun calls no hook, so those count theirs
    /// apart.
    drawn_in_step: u64,
    drawn_outside: u64,
}

stored! {
    pub(crate) struct Secret(sizes: &Sizes) {
        slices {
            state: [State; sizes.on_server(1)],
        }
    }
}

impl Secret<'_> {
    pub fn key(&self) -> Option<Key> {
        let state = self.state.first()?;
        (state.has_key != 0).then_some(state.key)
    }

    pub fn set_key(&mut self, key: Option<Key>) {
        if let Some(state) = self.state.first_mut() {
            state.key = key.unwrap_or_default();
            state.has_key = key.is_some().into();
        }
    }

    /// The count of the numbers drawn in the running step, or else of those drawn outside any.
    pub fn drawn(&mut self, is_stepping: bool) -> Option<&mut u64> {
        let state = self.state.first_mut()?;
        Some(if is_stepping {
            &mut state.drawn_in_step
        } else {
            &mut state.drawn_outside
        })
    }

    pub fn set_drawn(&mut self, is_stepping: bool, count: u64) {
        if let Some(drawn) = self.drawn(is_stepping) {
            *drawn = count;
        }
    }

    #[cfg(feature = "record")]
    pub fn drawn_outside(&self) -> u64 {
        self.state.first().map_or(0, |state| state.drawn_outside)
    }
}
