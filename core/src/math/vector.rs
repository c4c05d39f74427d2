use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

/// Something that can be added and scaled: `f32`, [`Vec2`] or [`Vec3`].
pub trait Vector:
    Copy
    + Default
    + core::fmt::Debug
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<f32, Output = Self>
{
    /// The length times itself.
    fn length_squared(self) -> f32;
}

impl Vector for f32 {
    fn length_squared(self) -> f32 {
        self * self
    }
}

macro_rules! vector {
    ($(#[$doc:meta])* $name:ident, $count:literal, $($axis:ident),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[allow(missing_docs, reason = "the axes need no words")]
        pub struct $name {
            $(pub $axis: f32),+
        }

        impl $name {
            /// All axes zero.
            pub const ZERO: Self = Self { $($axis: 0.0),+ };

            /// A vector from its axes.
            pub const fn new($($axis: f32),+) -> Self {
                Self { $($axis),+ }
            }

            /// The dot product.
            pub fn dot(self, other: Self) -> f32 {
                -0.0 $(+ self.$axis * other.$axis)+
            }

            /// The length.
            pub fn length(self) -> f32 {
                libm::sqrtf(self.dot(self))
            }

            /// The distance to `other`.
            pub fn distance(self, other: Self) -> f32 {
                (self - other).length()
            }

            /// The same direction at length 1. Zero stays zero.
            pub fn normalized(self) -> Self {
                let length = self.length();
                if length > 0.0 { self / length } else { Self::ZERO }
            }

            /// The same direction, no longer than `most`.
            pub fn limited(self, most: f32) -> Self {
                if self.dot(self) > most * most { self.normalized() * most } else { self }
            }
        }

        impl Vector for $name {
            fn length_squared(self) -> f32 {
                self.dot(self)
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self { $($axis: self.$axis + other.$axis),+ }
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self { $($axis: self.$axis - other.$axis),+ }
            }
        }

        impl Mul<f32> for $name {
            type Output = Self;
            fn mul(self, factor: f32) -> Self {
                Self { $($axis: self.$axis * factor),+ }
            }
        }

        impl Div<f32> for $name {
            type Output = Self;
            fn div(self, divisor: f32) -> Self {
                Self { $($axis: self.$axis / divisor),+ }
            }
        }

        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self { $($axis: -self.$axis),+ }
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl MulAssign<f32> for $name {
            fn mul_assign(&mut self, factor: f32) {
                *self = *self * factor;
            }
        }

        impl From<[f32; $count]> for $name {
            fn from([$($axis),+]: [f32; $count]) -> Self {
                Self { $($axis),+ }
            }
        }

        impl From<$name> for [f32; $count] {
            fn from(vector: $name) -> Self {
                [$(vector.$axis),+]
            }
        }
    };
}

vector!(
    /// A point or a direction in the plane.
    Vec2, 2, x, y
);
vector!(
    /// A point or a direction in space.
    Vec3, 3, x, y, z
);

impl Vec2 {
    /// The unit vector `radians` from the x axis, towards the y axis.
    pub fn from_angle(radians: f32) -> Self {
        Self::new(libm::cosf(radians), libm::sinf(radians))
    }

    /// The direction in radians from the x axis, towards the y axis.
    pub fn angle(self) -> f32 {
        libm::atan2f(self.y, self.x)
    }
}

impl Vec3 {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }
}
