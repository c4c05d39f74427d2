/// A seeded stream of random numbers (SplitMix64), the same on every target. Not for secrets.
///
/// ```
/// use foretick::Random;
///
/// let (mut a, mut b) = (Random::new(7), Random::new(7));
/// assert_eq!(a.between(-1.0, 1.0), b.between(-1.0, 1.0));
/// assert!(a.below(6) < 6);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Random(u64);

impl Random {
    /// The stream for `seed`.
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An unrelated stream for each `salt`.
    pub(crate) fn fork(mut self, salt: u64) -> Self {
        Self(self.next_u64() ^ Self(salt).next_u64().rotate_left(17))
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f32 {
        (self.next_u64() >> 40) as u32 as f32 / (1 << 24) as f32
    }

    /// A number between `low` and `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.fraction()
    }

    /// A whole number from 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.next_u64() >> 32) * u64::from(bound)) >> 32) as u32
    }
}
