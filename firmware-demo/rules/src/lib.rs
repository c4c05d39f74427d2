//! A small top-down arena: ships that shoot, beam and dash, and a ball to push into a goal.
//!
//! Lengths are metres, with the origin in the middle and y up.

#![no_std]
#![forbid(unsafe_code)]

mod bot;
mod local;
mod rules;
mod schema;
mod self_test;
mod state;
mod walls;

pub use bot::Bot;
pub use local::{
    CABLE_PATIENCE, CLIENT_PLAN, ClientBlock, LocalEngines, LocalMatch, LocalMemory, SMALL_CLIENT,
    SMALL_PACKET,
};
pub use rules::{Arena, answer_level};
pub use self_test::self_test;
pub use state::*;
pub use walls::{Block, GOAL_HALF_WIDTH, HALF_SIZE, Walls};

/// The handheld's USB vendor and product, by which the bridge finds it: pid.codes' pair for testing.
pub const USB_ID: (u16, u16) = (0x1209, 0x0001);
