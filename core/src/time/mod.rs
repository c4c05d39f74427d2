//! Time as plain integers, and the parts that measure and steer it.

mod fixed_step;
mod pace;
mod playout;
mod rtt;
mod send_times;
mod transit;

pub use fixed_step::FixedStep;
pub(crate) use pace::{Due, Pace};
pub use playout::Playout;
pub use rtt::Rtt;
pub use send_times::SendTimes;

/// An instant or a duration in microseconds. Instants may count from any origin.
pub type Micros = i64;

/// The number of a simulation step.
pub type Tick = i64;

/// One millisecond.
pub const MILLISECOND: Micros = 1_000;

/// One second.
pub const SECOND: Micros = 1_000_000;

/// Keeps a caller's time where sums of a few cannot overflow. It spans 18,000 years.
pub(crate) fn bounded(time: Micros) -> Micros {
    time.clamp(-(1 << 59), 1 << 59)
}

pub(crate) fn seconds(duration: Micros) -> f32 {
    duration as f32 * 1e-6
}

/// The server's time at which `tick` is due.
pub(crate) fn time_of(tick: Tick, rate: u32) -> Micros {
    tick.saturating_mul(SECOND).div_euclid(rate.into())
}

/// The last tick due at the server's `time`, and the share of the next that has passed.
pub(crate) fn tick_at(time: Micros, rate: u32) -> (Tick, f32) {
    let scaled = time.saturating_mul(rate.into());
    (scaled.div_euclid(SECOND), seconds(scaled.rem_euclid(SECOND)))
}
