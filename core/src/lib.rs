#![no_std]
mod error; mod ids; mod log; mod math; pub mod parts; mod time;
pub use {error::*, ids::*, math::*, time::*, parts::{Curve,RootMotion}};
