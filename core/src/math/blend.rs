use super::{Angle, Quat, Vec2, Vec3, Vector, drawing};

/// A value that can be blended: `f32`, [`Vec2`], [`Vec3`], [`Angle`] or [`Quat`].
///
/// Differences take the short way round, so a straight blend of quaternions is a slerp.
/// This is for drawing: with the `micromath` feature, quaternion blends are approximate.
pub trait Blendable: Copy {
    /// A difference of two values. For a quaternion it is the axis times the radians.
    type Delta: Vector;

    /// What must be added to `other` to get `self`.
    fn minus(self, other: Self) -> Self::Delta;

    /// `self`, moved by `delta`.
    fn plus(self, delta: Self::Delta) -> Self;

    /// The value `share` of the way to `target`. A share above 1 goes past it.
    fn lerp(self, target: Self, share: f32) -> Self {
        if share == 1.0 {
            target
        } else {
            self.plus(target.minus(self) * share)
        }
    }
}

macro_rules! straight {
    ($($name:ty),+) => {$(
        impl Blendable for $name {
            type Delta = Self;
            fn minus(self, other: Self) -> Self {
                self - other
            }
            fn plus(self, delta: Self) -> Self {
                self + delta
            }
        }
    )+};
}
straight!(f32, Vec2, Vec3);

impl Blendable for Angle {
    type Delta = f32;

    fn minus(self, other: Self) -> f32 {
        Self(self.0 - other.0).wrapped().0
    }

    fn plus(self, delta: f32) -> Self {
        Self(self.0 + delta).wrapped()
    }
}

impl Blendable for Quat {
    type Delta = Vec3;

    fn minus(self, other: Self) -> Vec3 {
        let turn = self * other.inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let sine = turn.axis().length();
        if sine < 1e-6 {
            Vec3::ZERO
        } else {
            turn.axis() * (2.0 * drawing::atan2(sine, turn.w) / sine)
        }
    }

    fn plus(self, delta: Vec3) -> Self {
        let radians = delta.length();
        if radians < 1e-6 {
            return self;
        }
        let (sine, cosine) = drawing::sin_cos(radians / 2.0);
        (Self::from_parts(delta * (sine / radians), cosine) * self).normalized()
    }
}

/// A point on a curve, as how much of the way it lies from one sample to each of its neighbours.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weights {
    pub before: f32,
    pub to: f32,
    pub after: f32,
}

impl Weights {
    /// A cubic Hermite curve whose tangents come from the neighbours. `before` and `after` are the
    /// gaps to those, in lengths of the span; where one is missing, the tangent is the span's own.
    pub fn hermite(share: f32, before: Option<f32>, after: Option<f32>) -> Self {
        if !(0.0..=1.0).contains(&share) {
            return Self {
                to: share,
                ..Self::default()
            };
        }
        let rest = 1.0 - share;
        let leave = share * rest * rest / (1.0 + before.unwrap_or(0.0));
        let arrive = -share * share * rest / (1.0 + after.unwrap_or(0.0));
        Self {
            before: before.map_or(0.0, |_| -leave),
            to: share * share * (3.0 - 2.0 * share) + leave + after.map_or(arrive, |_| 0.0),
            after: after.map_or(0.0, |_| arrive),
        }
    }

    pub fn apply<T: Blendable>(self, [before, from, to, after]: [T; 4]) -> T {
        from.plus(
            before.minus(from) * self.before
                + to.minus(from) * self.to
                + after.minus(from) * self.after,
        )
    }
}
