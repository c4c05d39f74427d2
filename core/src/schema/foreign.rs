//! Other crates' vectors and quaternions, as fields.

use crate::{AsField, Quat, Vec2, Vec3};

macro_rules! stand_for {
    ($($theirs:ty => $ours:ty, $axes:literal, $from_axes:path;)+) => {$(
        impl From<$theirs> for $ours {
            fn from(value: $theirs) -> Self {
                Into::<[f32; $axes]>::into(value).into()
            }
        }

        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                $from_axes(<[f32; $axes]>::from(value))
            }
        }

        impl AsField for $theirs {
            type Plain = $ours;

            fn to_plain(&self) -> $ours {
                (*self).into()
            }

            fn from_plain(plain: $ours) -> Self {
                plain.into()
            }
        }
    )+};
}

#[cfg(feature = "glam")]
stand_for! {
    glam::Vec2 => Vec2, 2, glam::Vec2::from_array;
    glam::Vec3 => Vec3, 3, glam::Vec3::from_array;
    glam::Vec3A => Vec3, 3, glam::Vec3A::from_array;
    glam::Quat => Quat, 4, glam::Quat::from_array;
}

#[cfg(feature = "mint")]
stand_for! {
    mint::Vector2<f32> => Vec2, 2, From::from;
    mint::Point2<f32> => Vec2, 2, From::from;
    mint::Vector3<f32> => Vec3, 3, From::from;
    mint::Point3<f32> => Vec3, 3, From::from;
    mint::Quaternion<f32> => Quat, 4, From::from;
}
