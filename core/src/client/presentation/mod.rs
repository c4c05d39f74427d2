//! Presentation: what to draw, and what to tell the game. It reads the replica and the prediction.

mod chase;
pub(crate) mod crossing;
mod events;
mod frame;
mod interpolation;
mod own;
mod remote;
mod scalar;
mod smoothing;
mod state;
mod styles;
mod timing;
mod visibility;

pub use events::{Despawn, Event};
pub(crate) use events::{Entry, Sort};
pub(crate) use frame::{Frame, Move};
pub(crate) use interpolation::Moment;
pub(crate) use scalar::Pass;
pub(crate) use smoothing::{DrawnKind, Fade, Shaping};
pub(crate) use state::Presentation;
pub use styles::Draw;
pub(crate) use timing::{Delivery, Shown};
pub(crate) use visibility::{Details, Mode};
