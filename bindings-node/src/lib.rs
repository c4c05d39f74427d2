//! foretick for JavaScript. It only translates.
//!
//! An [`Instance`](instance::Instance) has one function to call, and memory that both languages
//! see. Arguments and results that do not fit that function go through [`io`]. Each server and
//! client has an instance of its own, whose tables JavaScript reads and writes in place; the parts
//! share one.

#![cfg_attr(target_arch = "wasm32", no_std)]

extern crate alloc;

mod bulk;
mod calls;
mod client;
mod context;
mod instance;
mod io;
mod logs;
mod long;
#[cfg(feature = "full")]
mod methods;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(feature = "full")]
mod parts;
#[cfg(feature = "full")]
mod recordings;
#[cfg(feature = "full")]
mod saves;
#[cfg(feature = "full")]
mod secure;
#[cfg(feature = "full")]
mod server;
mod setup;
mod values;
#[cfg(target_arch = "wasm32")]
mod wasm;
mod world;
