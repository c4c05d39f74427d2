/// Counts up to this size are steps of a real's precision. A larger one is *far*: it counts the
/// `f32`s beyond the last step, one by one, so that a real with no range holds every finite value.
pub(super) const LAST_STEP: i32 = 1 << 29;

#[inline(always)]
pub(super) const fn is_far(count: i32) -> bool {
    count.wrapping_add(LAST_STEP) as u32 > 2 * LAST_STEP as u32
}

/// A cell's counts as one audience is sent them.
#[derive(Clone, Copy)]
pub(crate) struct Coding {
    pub min: i32,
    pub max: i32,
    pub shift: u32,
    pub wrap: u32,
}

impl Coding {
    /// Full precision and no wrapping. The range does not matter for finding errors.
    pub const PLAIN: Self = Self {
        min: i32::MIN,
        max: i32::MAX,
        shift: 0,
        wrap: 0,
    };

    pub fn is_plain(self) -> bool {
        self.shift == 0 && self.wrap == 0
    }

    /// Counts past [`LAST_STEP`] are wide apart already, so each of those has a coarse one.
    #[inline]
    pub const fn coarsen(self, count: i32) -> i32 {
        if self.shift == 0 {
            return self.wrapped(count);
        }
        let near = if count < -LAST_STEP {
            -LAST_STEP
        } else {
            count
        };
        let near = if near > LAST_STEP { LAST_STEP } else { near };
        let rounded = (near + ((1 << self.shift) >> 1)) >> self.shift;
        self.wrapped(rounded + (count - near))
    }

    /// An angle's count, or a difference of two, the short way round. Any other as it is.
    #[inline]
    pub const fn wrapped(self, count: i32) -> i32 {
        (count << self.wrap) >> self.wrap
    }

    /// A count from the wire, made valid and brought back to full precision.
    #[inline]
    pub fn restore(self, coarse: i32) -> i32 {
        let coarse = self.wrapped(coarse).max(self.min).min(self.max);
        if self.shift == 0 {
            return coarse;
        }
        let last = LAST_STEP >> self.shift;
        let near = coarse.max(-last).min(last);
        (near << self.shift) + (coarse - near)
    }

    #[inline(always)]
    pub const fn span(self) -> u32 {
        self.max.wrapping_sub(self.min) as u32
    }

    /// The bits that tell all counts apart.
    pub const fn bits(self) -> u32 {
        32 - self.span().leading_zeros()
    }
}
