use crate::math::Blendable;

/// How a [`TargetInterpolator`] gets to its target.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum TargetMode {
    /// At once.
    Snap,
    /// In a straight line over the window, and then it stays.
    #[default]
    Linear,
    /// In a straight line over the window, and then on at the target's velocity.
    Extrapolate,
}

impl TargetMode {
    pub(crate) fn value<T: Blendable>(
        self,
        from: T,
        target: T,
        velocity: T::Delta,
        elapsed: f32,
        window: f32,
    ) -> T {
        match self {
            Self::Linear | Self::Extrapolate if elapsed < window => {
                from.lerp(target, elapsed / window)
            }
            Self::Extrapolate => target.plus(velocity * (elapsed - window)),
            _ => target,
        }
    }
}

/// Glides to the newest known value, with no buffer and no time stamps. 36 bytes in 2D.
///
/// ```
/// use foretick::Vec2;
/// use foretick::parts::{TargetInterpolator, TargetMode};
///
/// let mut mover = TargetInterpolator::new(Vec2::ZERO, TargetMode::Extrapolate).window(0.5);
/// mover.set_target(Vec2::new(4.0, 0.0), Vec2::new(2.0, 0.0));
/// assert_eq!(mover.advance(0.25), Vec2::new(2.0, 0.0));
/// assert_eq!(mover.advance(0.75), Vec2::new(5.0, 0.0));
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct TargetInterpolator<T: Blendable> {
    from: T,
    target: T,
    velocity: T::Delta,
    elapsed: f32,
    window: f32,
    mode: TargetMode,
    enabled: bool,
}

impl<T: Blendable> TargetInterpolator<T> {
    /// At rest at `value`, with a window of 0.1 s.
    pub fn new(value: T, mode: TargetMode) -> Self {
        Self {
            from: value,
            target: value,
            velocity: T::Delta::default(),
            elapsed: 0.0,
            window: 0.1,
            mode,
            enabled: true,
        }
    }

    /// Sets how many seconds a glide takes.
    pub fn window(self, seconds: f32) -> Self {
        Self {
            window: seconds.max(0.0),
            ..self
        }
    }

    /// While switched off, the value is the target.
    pub fn set_enabled(&mut self, enabled: bool) {
        if enabled && !self.enabled {
            self.from = self.target;
            self.elapsed = 0.0;
        }
        self.enabled = enabled;
    }

    /// Starts a glide from the drawn value.
    pub fn set_target(&mut self, target: T, velocity: T::Delta) {
        *self = Self {
            from: self.value(),
            target,
            velocity,
            elapsed: 0.0,
            ..*self
        };
    }

    /// The value to draw.
    pub fn value(&self) -> T {
        let mode = if self.enabled {
            self.mode
        } else {
            TargetMode::Snap
        };
        mode.value(
            self.from,
            self.target,
            self.velocity,
            self.elapsed,
            self.window,
        )
    }

    /// Lets `dt` seconds pass, and returns the value to draw.
    pub fn advance(&mut self, dt: f32) -> T {
        self.elapsed += dt.max(0.0);
        self.value()
    }

    /// [`advance`](Self::advance)s all of `many`, and writes as many values as `drawn` holds.
    pub fn advance_all(many: &mut [Self], dt: f32, drawn: &mut [T]) {
        many.iter_mut().for_each(|one| one.elapsed += dt.max(0.0));
        drawn
            .iter_mut()
            .zip(many)
            .for_each(|(drawn, one)| *drawn = one.value());
    }
}
