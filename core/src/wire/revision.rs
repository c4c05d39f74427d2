use crate::checkpoint::kept;

/// What a peer understands within version 1 of the format. A session uses the lower of its two sides' revisions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revision(pub u8);

impl Revision {
    /// That of a peer which names none.
    pub const FIRST: Self = Self(0);
    /// Adds long histories, predicted sets that span packets, selective acknowledgements, fragments and a second lane.
    pub const CURRENT: Self = Self(1);

    pub fn is_first(self) -> bool {
        self == Self::FIRST
    }

    /// An input says how far behind it was drawn in a cell that holds 256 ticks. At high tick rates the cell
    /// counts in coarser steps, so that it still holds four seconds. This is their size, as a shift.
    pub const fn drawn_time_shift(self, tick_rate: u32) -> u32 {
        if self.0 == Self::FIRST.0 { 0 } else { tick_rate.div_ceil(64).next_power_of_two().ilog2() }
    }
}

kept! {
    struct Revision { 0 }
}
