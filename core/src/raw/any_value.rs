use crate::math::{Angle, Blendable, Quat, Vec3};

/// One type for all that the parts can blend, so that a binding compiles each part once.
#[derive(Clone, Copy, Debug)]
pub enum AnyValue {
    /// A number or a vector, with zero for the axes that it lacks.
    Straight(Vec3),
    /// Radians.
    Angle(Angle),
    /// A rotation.
    Quat(Quat),
}

impl AnyValue {
    /// `sort` counts the variants from zero.
    pub fn new(sort: u8, [x, y, z, w]: [f32; 4]) -> Self {
        match sort {
            0 => Self::Straight(Vec3::new(x, y, z)),
            1 => Self::Angle(Angle(x)),
            _ => Self::Quat(Quat::new(x, y, z, w).normalized()),
        }
    }

    /// Its numbers, padded with zeros.
    pub fn parts(self) -> [f32; 4] {
        match self {
            Self::Straight(vector) => [vector.x, vector.y, vector.z, 0.0],
            Self::Angle(angle) => [angle.0, 0.0, 0.0, 0.0],
            Self::Quat(quat) => quat.into(),
        }
    }
}

impl Blendable for AnyValue {
    type Delta = Vec3;

    fn minus(self, other: Self) -> Vec3 {
        match (self, other) {
            (Self::Straight(a), Self::Straight(b)) => a - b,
            (Self::Angle(a), Self::Angle(b)) => Vec3::new(a.minus(b), 0.0, 0.0),
            (Self::Quat(a), Self::Quat(b)) => a.minus(b),
            _ => Vec3::ZERO,
        }
    }

    fn plus(self, delta: Vec3) -> Self {
        match self {
            Self::Straight(vector) => Self::Straight(vector + delta),
            Self::Angle(angle) => Self::Angle(angle.plus(delta.x)),
            Self::Quat(quat) => Self::Quat(quat.plus(delta)),
        }
    }
}
