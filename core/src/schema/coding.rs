/// A cell's counts as one audience is sent them.
#[derive(Clone, Copy)]
pub(crate) struct Coding {
    pub min: i32,
    pub max: i32,
    pub shift: u32,
    pub(super) wrap: u32,
}

impl Coding {
    /// Full precision and no wrapping. The range does not matter for finding errors.
    pub const PLAIN: Self = Self { min: i32::MIN, max: i32::MAX, shift: 0, wrap: 0 };

    pub fn is_plain(self) -> bool {
        self.shift == 0 && self.wrap == 0
    }

    #[inline]
    pub fn coarsen(self, count: i32) -> i32 {
        self.wrapped(count.wrapping_add((1 << self.shift) >> 1) >> self.shift)
    }

    /// An angle's count, or a difference of two, the short way round. Any other as it is.
    #[inline]
    pub fn wrapped(self, count: i32) -> i32 {
        (count << self.wrap) >> self.wrap
    }

    /// A count from the wire, made valid and brought back to full precision.
    #[inline]
    pub fn restore(self, coarse: i32) -> i32 {
        self.wrapped(coarse).max(self.min).min(self.max) << self.shift
    }

    #[inline(always)]
    pub fn span(self) -> u32 {
        self.max.wrapping_sub(self.min) as u32
    }

    /// The bits that tell all counts apart.
    pub fn bits(self) -> u32 {
        32 - self.span().leading_zeros()
    }
}
