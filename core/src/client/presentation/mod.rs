//! Presentation: what to draw, and what to tell the game. It reads the replica and the prediction.

mod chase;
pub(crate) mod crossing;
mod draw;
mod events;
mod frame;
mod interpolation;
mod own;
mod remote;
mod scalar;
mod smoothing;
mod state;
mod timing;
mod visibility;

pub use draw::Draw;
pub use events::{Despawn, Event};
pub(crate) use events::{Entry, Sort};
pub(crate) use frame::{Frame, Move};
pub(crate) use interpolation::Moment;
pub(crate) use scalar::Pass;
pub(crate) use smoothing::{DrawnKind, Fade, Shaping};
pub(crate) use state::Presentation;
pub(crate) use timing::{Delivery, Shown};
pub(crate) use visibility::{Details, Mode};
