//! A small top-down arena: ships that shoot, beam and dash, and a ball to push into a goal.
//!
//! Lengths are metres, with the origin in the middle and y up.

#![no_std]
#![forbid(unsafe_code)]

mod bot;
mod rules;
mod state;
mod walls;

pub use bot::Bot;
pub use rules::Arena;
pub use state::*;
pub use walls::{BLOCKS, Block, GOAL_HALF_WIDTH, HALF_SIZE};
