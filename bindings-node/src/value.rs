//! One type for all that the parts can blend, so that each part is compiled once.

use foretick::parts::{Angle, Blendable};
use foretick::{Quat, Vec3};

use crate::setup::Numbers;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// A number or a vector, with zero for the axes that it lacks.
    Straight(Vec3),
    Angle(Angle),
    Quat(Quat),
}

impl Value {
    /// Its sort, and four numbers.
    pub fn read(numbers: &mut Numbers) -> Self {
        let [sort, x, y, z, w] = [0; 5].map(|_| numbers.next() as f32);
        match sort as u8 {
            0 => Self::Straight(Vec3::new(x, y, z)),
            1 => Self::Angle(Angle(x)),
            _ => Self::Quat(Quat::new(x, y, z, w).normalized()),
        }
    }

    pub fn read_delta(numbers: &mut Numbers) -> Vec3 {
        [0; 3].map(|_| numbers.next() as f32).into()
    }

    pub fn parts(self) -> [f64; 4] {
        match self {
            Self::Straight(vector) => [vector.x, vector.y, vector.z, 0.0],
            Self::Angle(angle) => [angle.0, 0.0, 0.0, 0.0],
            Self::Quat(quat) => quat.into(),
        }
        .map(f64::from)
    }
}

impl Blendable for Value {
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
