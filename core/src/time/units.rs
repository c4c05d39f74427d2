//! Microseconds, ticks and snapshot numbers. Inside the engine the three are different types.

use crate::checkpoint::kept;
use core::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};

/// An instant or a duration in microseconds. Instants may count from any origin.
pub type Micros = i64;

/// The number of a simulation step.
pub type Tick = i64;

/// One millisecond.
pub const MILLISECOND: Micros = 1_000;

/// One second.
pub const SECOND: Micros = 1_000_000;

/// Keeps a caller's time where sums of a few cannot overflow. It spans 18,000 years.
#[inline(never)]
pub(crate) fn bounded(time: Micros) -> Micros {
    time.clamp(-(1 << 59), 1 << 59)
}

pub(crate) fn seconds(duration: Micros) -> f32 {
    duration as f32 * 1e-6
}

/// How long so many ticks take, at `rate` a second.
#[inline(never)]
pub(crate) fn duration_of(ticks: i64, rate: u32) -> Micros {
    ticks.saturating_mul(SECOND).div_euclid(rate.into())
}

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug, Pod, Zeroable)]
        #[repr(transparent)]
        pub(crate) struct $name(pub i64);

        impl $name {
            /// Before any real one.
            pub const MIN: Self = Self(i64::MIN);

            /// Whether a match can reach it.
            pub fn is_reachable(self) -> bool {
                self.0.unsigned_abs() < 1 << 41
            }

            /// Whether it is reachable, or stands for none.
            pub fn is_sound(self) -> bool {
                self.is_reachable() || self == Self::MIN
            }

        }

        impl Add<i64> for $name {
            type Output = Self;
            fn add(self, count: i64) -> Self {
                Self(self.0 + count)
            }
        }

        impl AddAssign<i64> for $name {
            fn add_assign(&mut self, count: i64) {
                self.0 += count;
            }
        }

        impl Sub<i64> for $name {
            type Output = Self;
            fn sub(self, count: i64) -> Self {
                Self(self.0 - count)
            }
        }

        impl Sub for $name {
            type Output = i64;
            fn sub(self, earlier: Self) -> i64 {
                self.0 - earlier.0
            }
        }
    )+};
}

numbers! {
    /// A [`Tick`], as a type of its own.
    TickNumber;
    /// Counts the server's snapshots. A [`SendInterval`] converts it to and from ticks.
    SnapshotNumber;
}

impl SnapshotNumber {
    /// After any real one.
    pub const MAX: Self = Self(i64::MAX);
}

impl TickNumber {
    /// Its place in a ring of that length.
    #[inline(never)]
    pub fn place(self, len: usize) -> usize {
        self.0.rem_euclid(len as i64) as usize
    }

    /// The server's time at which it is due.
    pub fn due(self, rate: u32) -> Micros {
        duration_of(self.0, rate)
    }

    /// The last tick due at the server's `time`, and the share of the next that has passed.
    #[inline(never)]
    pub fn at(time: Micros, rate: u32) -> (Self, f32) {
        let scaled = time.saturating_mul(rate.into());
        (
            Self(scaled.div_euclid(SECOND)),
            seconds(scaled.rem_euclid(SECOND)),
        )
    }
}

/// The ticks from one snapshot to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SendInterval(pub u8);

impl SendInterval {
    pub fn ticks(self) -> i64 {
        self.0.into()
    }

    /// The tick after which the snapshot is taken.
    #[inline(never)]
    pub fn tick_of(self, snapshot: SnapshotNumber) -> TickNumber {
        TickNumber(snapshot.0.saturating_mul(self.ticks()))
    }

    /// The last snapshot that is taken at or before `tick`.
    #[inline(never)]
    pub fn last_snapshot(self, tick: TickNumber) -> SnapshotNumber {
        SnapshotNumber(tick.0.div_euclid(self.ticks()))
    }

    /// The first snapshot that shows what happened at `tick`.
    pub fn next_snapshot(self, tick: TickNumber) -> SnapshotNumber {
        self.last_snapshot(tick + (self.ticks() - 1))
    }
}

/// How much of the time between two updates was a stall of one's own, and so is not the peer's
/// silence.
pub(crate) fn stall_in(elapsed: Micros, timeout: Micros, tick_rate: u32) -> Micros {
    (elapsed - (timeout / 4).min(SECOND / 2).max(duration_of(2, tick_rate))).max(0)
}

kept! {
    struct TickNumber { 0 } if |it| it.is_sound();
    struct SnapshotNumber { 0 } if |it| it.is_sound() || *it == Self::MAX;
    struct SendInterval { 0 in 1..=255 }
}
