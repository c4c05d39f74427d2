//! Time, ticks and snapshot numbers, and the parts that measure and steer it.

mod fixed_step;
mod pace;
mod pause;
mod playout;
mod rtt;
mod send_times;
mod timeline;
mod transit;
mod units;

pub use fixed_step::FixedStep;
pub(crate) use pace::{Due, Pace};
pub(crate) use pause::Pause;
pub use playout::Playout;
pub use rtt::Rtt;
pub use send_times::SendTimes;
pub(crate) use timeline::Timeline;
pub use units::{MILLISECOND, Micros, SECOND, Tick};
pub(crate) use units::{
    SendInterval, SnapshotNumber, TickNumber, bounded, duration_of, seconds, stall_in,
};
