//! `foretick._core`, on which the Python package stands. It only translates, and it never calls the
//! game: Python asks for work, does it, and says how it went. So no borrow is held while the game's
//! code runs.

#![forbid(unsafe_code)]
#![allow(
    unexpected_cfgs,
    reason = "`pymethods` expands to checks for systems that this compiler does not know"
)]

mod blending;
mod client;
mod convert;
mod engine;
mod entities;
mod errors;
mod logs;
mod parts;
mod recordings;
mod schema;
mod server;
mod settings;
mod sim;
mod tables;
mod udp;
mod values;
mod vectors;
mod world;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        blending::{CorrectionOffset, SnapshotBuffer, Targets, blend},
        convert::now,
        engine::Engine,
        entities::{Access, Handle},
        parts::{FixedStep, Playout, Random, Rtt, SendTimes, TickWindow},
        recordings::{Recording, Survey},
        schema::{Schema, blank},
        sim::{Capacity, Link, LinkProfile, Trace, next_turn, read_motion},
        udp::create_token,
        values::{advance_motion, pack_bytes, pack_motion, unpack_bytes, unpack_motion},
        vectors::{Parts, Quat, Vec2, Vec3, Vector},
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        let monotonic = module
            .py()
            .import("time")?
            .call_method0("monotonic")?
            .extract()?;
        foretick::raw::clock(crate::convert::micros("the time", monotonic)?);
        crate::logs::install(module.py())?;
        module.add("MOST_REAL", crate::entities::MOST_REAL)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
