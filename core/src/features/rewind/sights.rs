//! Which moments each player was drawing.

use bytemuck::{Pod, Zeroable};

use super::picture::LEAD;
use super::roll::Roll;
use crate::schema::{SUBTICKS, Sizes, drawn_time_shift};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::{History, World, WorldHooks};

/// In place of a [`Sight::own_time`].
pub(crate) const UNTOLD: i64 = i64::MAX;

/// What a player was drawing at this tick's input, in [`SUBTICKS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sight {
    /// The moment of remote entities.
    pub drawn_time: i64,
    /// That of what they predict. A bot does not say, nor an input in a tiny packet.
    pub own_time: i64,
}

impl Sight {
    pub const NONE: Self = Self {
        drawn_time: 0,
        own_time: UNTOLD,
    };
}

stored! {
    pub(crate) struct Sights(sizes: &Sizes, players: usize, ticks: usize, reach: usize) {
        slices {
            pub rows: [Sight; players],
            /// On the server: how far back each player was drawing at a press since the last snapshot.
            pub press_lags: [u16; sizes.on_server(players)],
        }
        compiled {
            pub roll: Roll(sizes, reach),
        }
        parts {
            /// Counts ticks, not snapshots. A player draws what they predict at every tick,
            /// whatever the send rate.
            pub ticks: History(if ticks > 0 { sizes } else { &Sizes::NONE }, ticks),
        }
    }
    sound if |it| it.rows.iter().all(|sight| {
            TIME.contains(&sight.drawn_time) && (sight.own_time == UNTOLD || TIME.contains(&sight.own_time))
        });
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn join(&self, world: &mut World, row: usize) {
        if let Some(sights) = &mut world.features.rewind {
            sights.rows[row] = Sight::NONE;
        }
    }
}

/// Takes the moments from the input in that row, which was `given` for some tick. No moment is
/// taken to be over `furthest` subticks back.
pub(super) fn read_sight(world: &mut World, row: usize, given: TickNumber, furthest: i64) {
    let (Some(sights), Some(at)) = (&mut world.features.rewind, world.layout.added_input()) else {
        return;
    };
    let told = &world.players.input(row)[at..];
    let behind = i64::from(told[0]) << drawn_time_shift(world.layout.tick_rate);
    let drawn_time = given.0 * SUBTICKS - behind;
    let lead = i64::from(told[LEAD]);
    let present = world.tick.0 * SUBTICKS;
    let bounded = |time: i64| time.clamp(present - furthest, present);
    sights.rows[row] = Sight {
        drawn_time: bounded(drawn_time),
        own_time: if lead > 0 {
            bounded(drawn_time + lead - 1)
        } else {
            UNTOLD
        },
    };
}

impl World<'_> {
    /// How many subticks before this tick the player in that row was drawing others.
    pub(crate) fn lag(&self, row: usize) -> u16 {
        let sight = self.features.rewind.as_ref().map(|sights| sights.rows[row]);
        let told = sight.filter(|sight| sight.drawn_time != 0);
        told.map_or(0, |sight| {
            (self.tick.0 * SUBTICKS - sight.drawn_time).clamp(0, u16::MAX.into()) as u16
        })
    }
}
