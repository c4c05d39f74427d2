//! The records of `arena.json`, and the figures that go with them.
//!
//! A ship with no `hp` is a wreck. Its `wait` counts the ticks to its respawn, or else to its next beam or dash.
//! The first of the score's `goals` are the even players', who attack to the right.

pub use crate::schema::*;

pub const MAX_PLAYERS: usize = 8;
pub const FULL_HP: u8 = 3;
pub const SHIP_RADIUS: f32 = 0.625;
pub const BALL_RADIUS: f32 = 0.75;
