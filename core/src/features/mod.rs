//! All that a game can do without. Each feature is one file or folder, which holds its state for
//! both sides, its part of the wire and its public calls.
//!
//! The stages do not know what a feature is. They call the hooks in `client/hooks.rs`,
//! `server/hooks.rs` and `world/hooks.rs`. `list.rs` says which features there are, and `state.rs`
//! gives each a place for its state.

pub(crate) mod attachment;
pub(crate) mod big_messages;
mod blending;
pub(crate) mod checker;
pub(crate) mod effects;
mod instant;
pub(crate) mod interest;
pub(crate) mod levels;
pub(crate) mod list;
mod lists;
mod long_history;
pub(crate) mod messages;
mod nearby_prediction;
mod predicted_spawns;
mod quaternions;
mod relayed_inputs;
pub(crate) mod rewind;
mod shaped_smoothing;
mod silence;
pub(crate) mod state;
mod teams;
pub(crate) mod time_scale;
mod unreliable;
mod watched;
