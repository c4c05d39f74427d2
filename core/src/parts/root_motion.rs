use crate::math::{Blendable, Vec2, Vec3};

/// A path from where a move starts: a dash, a knock-back, or an animation's root.
///
/// The points are evenly spaced in time, and the first is reached after one such interval. x is
/// forward and y is to the side; both turn with the heading. z is up.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Curve<'a> {
    duration: f32,
    points: &'a [Vec3],
}

impl<'a> Curve<'a> {
    /// A path through `points` that takes `duration` seconds.
    pub const fn new(duration: f32, points: &'a [Vec3]) -> Self {
        Self { duration, points }
    }

    /// The displacement `seconds` after the start.
    pub fn at(&self, seconds: f32) -> Vec3 {
        if seconds <= 0.0 {
            return Vec3::ZERO;
        }
        let place = if seconds < self.duration {
            seconds / self.duration
        } else {
            1.0
        } * self.points.len() as f32;
        let passed = (place as usize).min(self.points.len());
        let from = passed
            .checked_sub(1)
            .map_or(Vec3::ZERO, |last| self.points[last]);
        self.points
            .get(passed)
            .map_or(from, |&to| from.lerp(to, place - passed as f32))
    }
}

/// Progress along a [`Curve`]. As a field of an entity it is predicted and replayed like any other.
///
/// ```
/// use foretick::{Curve, RootMotion, Vec3};
///
/// const CURVES: [Curve; 1] = [Curve::new(0.5, &[Vec3::new(3.0, 0.0, 0.0), Vec3::new(4.0, 0.0, 0.0)])];
/// let mut motion = RootMotion::start(0, 0.0, 1.0);
/// assert_eq!(motion.advance(&CURVES, 0.25).x, 3.0);
/// assert_eq!(motion.advance(&CURVES, 0.25).x, 1.0);
/// assert_eq!(motion.curve, None);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RootMotion {
    /// Which of the game's curves is playing.
    pub curve: Option<u8>,
    /// How many ticks of it have played.
    pub ticks: u16,
    /// Radians from the x axis, towards the y axis.
    pub heading: f32,
    /// A factor on the curve's size.
    pub scale: f32,
}

impl RootMotion {
    /// The start of the curve at that index.
    pub const fn start(curve: u8, heading: f32, scale: f32) -> Self {
        Self {
            curve: Some(curve),
            ticks: 0,
            heading,
            scale,
        }
    }

    /// Plays one tick of `dt` seconds, and returns its displacement for the game to apply and
    /// collide. The motion ends with its curve, or at once if `curves` has none at that index.
    pub fn advance(&mut self, curves: &[Curve], dt: f32) -> Vec3 {
        let Some(curve) = self.curve.and_then(|index| curves.get(usize::from(index))) else {
            *self = Self::default();
            return Vec3::ZERO;
        };
        let forward = Vec2::from_angle(self.heading);
        let start = f32::from(self.ticks) * dt;
        let end = (f32::from(self.ticks) + 1.0) * dt;
        let moved = (curve.at(end) - curve.at(start)) * self.scale;
        match self.ticks.checked_add(1) {
            Some(ticks) if end < curve.duration => self.ticks = ticks,
            _ => *self = Self::default(),
        }
        Vec3::new(
            moved.x * forward.x - moved.y * forward.y,
            moved.x * forward.y + moved.y * forward.x,
            moved.z,
        )
    }
}
