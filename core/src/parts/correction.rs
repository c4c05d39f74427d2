use core::f32::consts::LN_2;

use crate::math::{Blendable, Vector, share_left};

/// How an offset goes away. Times are seconds.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Decay {
    /// At once: corrections are shown as they are.
    Off,
    /// It halves in this time.
    Exponential(f32),
    /// At a steady speed, to be gone this long after the correction.
    Linear(f32),
}

/// How corrections are hidden.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Smoothing {
    /// How the offset goes away.
    pub decay: Decay,
    /// A longer offset is cut to this length.
    pub clamp_distance: f32,
    /// A longer offset is dropped, so the picture snaps.
    pub snap_distance: f32,
}

impl Smoothing {
    /// Corrections are shown as they are.
    pub const OFF: Self = Self::new(Decay::Off);
    /// A half-life of 0.1 s.
    pub const DEFAULT: Self = Self::new(Decay::Exponential(0.1));
    /// For data that came late: a half-life of 0.04 s, since such errors are small and frequent.
    pub const REMOTE: Self = Self::new(Decay::Exponential(0.04));

    /// No limit on distance, since the library cannot know the game's unit.
    pub const fn new(decay: Decay) -> Self {
        Self {
            decay,
            clamp_distance: f32::INFINITY,
            snap_distance: f32::INFINITY,
        }
    }

    /// Sets the lengths past which an offset is cut short, and past which it is dropped.
    pub const fn limits(self, clamp_distance: f32, snap_distance: f32) -> Self {
        Self {
            clamp_distance,
            snap_distance,
            ..self
        }
    }

    /// Whether it has a limit, or decays in a straight line.
    #[inline(always)]
    pub(crate) const fn is_shaped(&self) -> bool {
        self.is_limited() || matches!(self.decay, Decay::Linear(_))
    }

    #[inline(always)]
    pub(crate) const fn is_limited(&self) -> bool {
        self.clamp_distance.is_finite() || self.snap_distance.is_finite()
    }

    /// The share of an offset that stays within the limits.
    pub(crate) fn share_allowed(&self, length_squared: f32) -> f32 {
        let length = libm::sqrtf(length_squared);
        if !length.is_finite() || length > self.snap_distance {
            0.0
        } else if length > self.clamp_distance.max(0.0) {
            self.clamp_distance.max(0.0) / length
        } else {
            1.0
        }
    }
}

impl Default for Smoothing {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The share of an offset that an exponential decay leaves after `dt`.
pub(crate) fn share_kept(half_life: f32, dt: f32) -> f32 {
    if half_life > 0.0 {
        share_left(LN_2 * dt / half_life)
    } else {
        0.0
    }
}

/// Lets the simulation snap while the picture keeps the difference and lets it decay.
///
/// Use one for a position and one for a rotation. The result does not depend on the frame rate.
///
/// ```
/// use foretick::parts::{CorrectionOffset, Decay, Smoothing};
///
/// let mut offset = CorrectionOffset::<f32>::new(Smoothing::new(Decay::Linear(0.5)));
/// offset.correct(10.0, 12.0); // the simulation jumped from 10 to 12
/// assert_eq!(offset.apply(12.0), 10.0);
/// offset.advance(0.25);
/// assert_eq!(offset.apply(12.0), 11.0);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct CorrectionOffset<T: Blendable> {
    smoothing: Smoothing,
    /// Seconds, for a linear decay.
    since_correction: f32,
    offset: T::Delta,
}

impl<T: Blendable> CorrectionOffset<T> {
    /// No offset yet.
    pub fn new(smoothing: Smoothing) -> Self {
        Self {
            smoothing,
            since_correction: 0.0,
            offset: T::Delta::default(),
        }
    }

    /// Hides a jump of the simulation from `before` to `after`, on top of what is still hidden.
    pub fn correct(&mut self, before: T, after: T) {
        let offset = self.apply(before).minus(after);
        let share = self.smoothing.share_allowed(offset.length_squared());
        self.offset = if share > 0.0 {
            offset * share
        } else {
            T::Delta::default()
        };
        self.since_correction = 0.0;
        self.advance(0.0);
    }

    /// Lets `dt` seconds pass.
    pub fn advance(&mut self, dt: f32) {
        let dt = dt.max(0.0);
        let before = self.since_correction;
        self.since_correction += dt;
        let kept = match self.smoothing.decay {
            Decay::Exponential(half_life) => share_kept(half_life, dt),
            Decay::Linear(duration) if self.since_correction < duration => {
                1.0 - dt / (duration - before)
            }
            Decay::Linear(_) | Decay::Off => 0.0,
        };
        self.offset = self.offset * kept;
        if self.offset.length_squared() < 1e-12 {
            self.clear();
        }
    }

    /// Where to draw a simulated value.
    pub fn apply(&self, simulated: T) -> T {
        simulated.plus(self.offset)
    }

    /// What is still hidden.
    pub fn offset(&self) -> T::Delta {
        self.offset
    }

    /// Drops the offset, as after a teleport.
    pub fn clear(&mut self) {
        self.offset = T::Delta::default();
    }
}

impl<T: Blendable> Default for CorrectionOffset<T> {
    fn default() -> Self {
        Self::new(Smoothing::DEFAULT)
    }
}
