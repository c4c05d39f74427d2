use core::f32::consts::{PI, TAU};
use core::ops::{Mul, Neg};

use super::Vec3;

/// Radians that blend along the shorter arc.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Angle(pub f32);

impl Angle {
    /// The same direction between −π and π.
    pub fn wrapped(self) -> Self {
        if self.0.abs().to_bits() <= PI.to_bits() {
            self
        } else {
            Self(self.0 - TAU * libm::floorf(self.0 / TAU + 0.5))
        }
    }
}

/// A rotation in space, as a unit quaternion.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the components need no words")]
pub struct Quat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

impl Quat {
    /// No rotation.
    pub const IDENTITY: Self = Self::new(0.0, 0.0, 0.0, 1.0);

    /// A quaternion from its components.
    pub const fn new(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }

    /// A turn of `radians` about `axis`.
    pub fn from_axis_angle(axis: Vec3, radians: f32) -> Self {
        Self::from_parts(
            axis.normalized() * libm::sinf(radians / 2.0),
            libm::cosf(radians / 2.0),
        )
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> f32 {
        self.axis().dot(other.axis()) + self.w * other.w
    }

    /// The same rotation at length 1. A zero quaternion gives [`Quat::IDENTITY`].
    pub fn normalized(self) -> Self {
        let length = libm::sqrtf(self.dot(self));
        if length > 0.0 {
            Self::from_parts(self.axis() / length, self.w / length)
        } else {
            Self::IDENTITY
        }
    }

    /// The opposite rotation.
    pub fn inverse(self) -> Self {
        Self::from_parts(-self.axis(), self.w)
    }

    /// `vector`, turned by this rotation.
    pub fn rotate(self, vector: Vec3) -> Vec3 {
        let twice = self.axis().cross(vector) * 2.0;
        vector + twice * self.w + self.axis().cross(twice)
    }

    pub(super) fn axis(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }

    pub(super) fn from_parts(axis: Vec3, w: f32) -> Self {
        Self::new(axis.x, axis.y, axis.z, w)
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `a * b` turns by `b`, then by `a`.
impl Mul for Quat {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let a = self.axis();
        let b = other.axis();
        Self::from_parts(
            b * self.w + a * other.w + a.cross(b),
            self.w * other.w - a.dot(b),
        )
    }
}

impl Neg for Quat {
    type Output = Self;
    fn neg(self) -> Self {
        Self::from_parts(-self.axis(), -self.w)
    }
}

impl From<[f32; 4]> for Quat {
    fn from([x, y, z, w]: [f32; 4]) -> Self {
        Self { x, y, z, w }
    }
}

impl From<Quat> for [f32; 4] {
    fn from(quat: Quat) -> Self {
        [quat.x, quat.y, quat.z, quat.w]
    }
}
