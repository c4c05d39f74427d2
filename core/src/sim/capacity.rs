//! A link whose capacity varies: as a recording says, or as a radio's does.

use alloc::vec::Vec;

use crate::time::{MILLISECOND, Micros, SECOND};
use crate::{Error, Random};

/// A recording of what one direction of a link could carry, as Mahimahi makes them: the times at
/// each of which 1,500 bytes can pass. It repeats after the last.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Capacity {
    chances: Vec<Micros>,
}

impl Capacity {
    const BYTES_A_CHANCE: i64 = 1500;

    /// From times that never decrease, counted from the start of the recording.
    pub fn new(chances: impl IntoIterator<Item = Micros>) -> Result<Self, Error> {
        let chances: Vec<_> = chances.into_iter().collect();
        Error::require(chances.is_sorted(), "a capacity's times", "in rising order")?;
        let ends = chances.first().zip(chances.last());
        let is_sane = ends.is_some_and(|(&first, last)| {
            first >= 0 && (MILLISECOND..=24 * 3600 * SECOND).contains(last)
        });
        Error::require(
            is_sane,
            "a capacity's times",
            "from zero, and the last from a millisecond to a day",
        )?;
        Ok(Self { chances })
    }

    /// The times.
    pub fn chances(&self) -> &[Micros] {
        &self.chances
    }

    /// The mean, in bits a second.
    pub fn bandwidth(&self) -> u64 {
        (self.chances.len() as i64 * 8 * Self::BYTES_A_CHANCE * SECOND / self.period()) as u64
    }

    fn period(&self) -> Micros {
        self.chances[self.chances.len() - 1]
    }

    /// When so many `bytes` have passed that begin to wait at `time`. `used` counts the bytes of all
    /// chances that are taken or gone.
    pub(super) fn pass(&self, time: Micros, bytes: usize, used: &mut i64) -> Micros {
        let len = self.chances.len() as i64;
        let rounds = (time - 1).max(0) / self.period();
        let within = self
            .chances
            .partition_point(|&chance| chance < time - rounds * self.period());
        let gone = rounds.saturating_mul(len).saturating_add(within as i64);
        *used = gone
            .saturating_mul(Self::BYTES_A_CHANCE)
            .max(*used)
            .saturating_add(bytes as i64);
        let last = (*used - 1) / Self::BYTES_A_CHANCE;
        last / len * self.period() + self.chances[(last % len) as usize]
    }
}

/// A bandwidth that wanders between a thirty-second and twice its usual value, and now and then
/// stops for up to 0.6 s.
#[derive(Clone, Debug, Default)]
pub(super) struct Fading {
    /// How many times the usual bandwidth is doubled at present.
    level: f32,
    until: Micros,
}

impl Fading {
    /// When so many `bits` have passed that begin to at `time`.
    pub fn pass(&mut self, mut time: Micros, bits: i64, usual: u64, random: &mut Random) -> Micros {
        if time >= self.until {
            self.level = (0.9 * self.level + random.between(-1.2, 1.0)).clamp(-5.0, 1.0);
            if random.below(25) == 0 {
                time += Micros::from(100 + random.below(500)) * MILLISECOND;
            }
            self.until = time + Micros::from(100 + random.below(300)) * MILLISECOND;
        }
        time + ((bits * SECOND) as f32 / (usual as f32 * libm::exp2f(self.level))) as Micros
    }
}
