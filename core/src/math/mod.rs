//! Vectors, rotations and random numbers that give the same bits on every target.

mod blend;
mod drawing;
mod random;
mod rotation;
mod vector;

pub use blend::Blendable;
pub(crate) use blend::Weights;
pub(crate) use drawing::share_left;
pub use random::Random;
pub use rotation::{Angle, Quat};
pub use vector::{Vec2, Vec3, Vector};
