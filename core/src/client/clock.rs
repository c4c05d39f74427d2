//! A client's frames, how many ticks each of them steps, and for which time it draws.

use crate::Error;
use crate::checkpoint::kept;
use crate::parts::Playout;
use crate::time::{Due, MILLISECOND, Micros, Pace, SECOND, TickNumber, bounded, duration_of};
use crate::wire::FULL_SPEED;

/// The delay of input changes by at most one part in so many of the time that passes.
const DELAY_STRETCH: Micros = 20;
/// A frame that is this much longer than two usual ones is a hitch.
const HITCH: Micros = 50 * MILLISECOND;

/// A server that is silent for this long has stalled, or has let go of this player's input. Either
/// way, to predict further would only be to be pulled back further.
const UNHEARD: Micros = 750 * MILLISECOND;

pub(crate) struct Clock {
    pub pace: Pace,
    /// Chooses the server's time for which remote entities are drawn.
    pub playout: Playout,
    /// That time in the frame before the newest.
    pub last_drawn_time: Option<Micros>,
    /// How fast the server says that its time runs, of [`FULL_SPEED`].
    pub speed: u16,
    /// The prediction has reached a change of speed that the snapshots have yet to.
    pub is_changing_speed: bool,
    /// How much of the match's time the prediction goes through in the newest frame.
    pub paced: Micros,
    /// The time of the newest frame.
    pub now: Option<Micros>,
    /// The time from the frame before to the newest.
    pub elapsed: Micros,
    /// The usual time between frames.
    pub frame: Micros,
    /// How far between two ticks the frame before was.
    pub last_share: f32,
    /// How long the steps trail the input.
    delay: Micros,
    /// The same in whole ticks, and how far the frame is between two of theirs.
    pub ticks_behind: i64,
    pub share: f32,
}

impl Clock {
    pub fn new(tick_rate: u32) -> Result<Self, Error> {
        Ok(Self {
            pace: Pace::new(tick_rate)?,
            playout: Playout::new(0),
            last_drawn_time: None,
            speed: FULL_SPEED,
            is_changing_speed: false,
            paced: 0,
            now: None,
            elapsed: 0,
            frame: 0,
            last_share: 0.0,
            delay: 0,
            ticks_behind: 0,
            share: 0.0,
        })
    }

    /// Returns the frame's time, which never goes back, and the [`slip`](Self::slip) since the last.
    pub fn begin_frame(&mut self, now: Micros) -> (Micros, Micros) {
        let now = bounded(now).max(self.now.unwrap_or(Micros::MIN));
        self.elapsed = now - self.now.replace(now).unwrap_or(now);
        self.frame += (self.elapsed.min(2 * self.frame + HITCH) - self.frame) / 8;
        let slip = self.slip(self.elapsed);
        self.pace.slip(slip);
        self.playout.slip(slip);
        self.paced = self.elapsed - slip;
        (now, slip)
    }

    /// Has the prediction go through so much of the match's time in this frame.
    pub fn pace_frame(&mut self, paced: Micros) {
        self.pace.slip(self.paced - paced);
        self.paced = paced;
    }

    /// By how much the match's time falls behind ours in that long.
    pub fn slip(&self, duration: Micros) -> Micros {
        if self.speed == FULL_SPEED {
            return 0;
        }
        let slowness = Micros::from(FULL_SPEED) - Micros::from(self.speed);
        duration.min(60 * SECOND) * slowness / Micros::from(FULL_SPEED)
    }

    /// What is known of the two clocks has slipped up to the last frame. This moves another time of
    /// ours by the slip between the two.
    pub fn as_of_last_frame(&self, time: Micros) -> Micros {
        time + self.slip((self.now.unwrap_or(time) - time).max(-SECOND))
    }

    /// Forgets how the two sides' clocks stand. A packet `sent` then `arrived` at that time of the match.
    pub fn restart(&mut self, sent: Micros, arrived: Micros) {
        self.pace.restart();
        self.pace.observe(sent, arrived);
        self.playout.restart();
    }

    /// For how long the steps go on with no word from the server.
    pub fn longest_silence(&self) -> Micros {
        let interval = self.playout.interval() * Micros::from(FULL_SPEED);
        UNHEARD + 2 * interval / Micros::from(self.speed.max(1))
    }

    #[inline(never)]
    pub fn begin_session(&mut self, interval: Micros, tick_rate: u32, max_extrapolation: Micros) {
        self.speed = FULL_SPEED;
        self.pace.restart();
        self.playout = Playout::new(interval)
            .of_ticks(duration_of(1, tick_rate))
            .max_extrapolation(max_extrapolation);
    }

    pub fn advance_drawn_time(&mut self) {
        self.last_drawn_time = self.playout.drawn();
        self.playout.advance(self.now.unwrap_or(0));
    }

    /// Whether a packet at `now` comes in the usual run of frames. One that comes after a hitch may
    /// have waited for the client, so its time says nothing of the link.
    pub fn is_timely(&self, now: Micros) -> bool {
        self.now
            .is_none_or(|last| now - last < 2 * self.frame + HITCH)
    }

    /// What the frame has to do to keep pace. `tick` is the newest that has an input, and the steps
    /// should come to trail that by `delay`.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros, tick: TickNumber, delay: Micros, tick_rate: u32) -> Due {
        let due = self.pace.advance(now, [self.elapsed, self.paced], tick);
        let most = if let Due::Jump(_) = due {
            Micros::MAX
        } else {
            self.elapsed / DELAY_STRETCH
        };
        self.delay += (delay - self.delay).clamp(-most, most);
        let (whole, part) = if self.delay == 0 {
            Default::default()
        } else {
            TickNumber::at(self.delay, tick_rate)
        };
        let borrows = self.pace.fraction() < part;
        self.ticks_behind = whole.0 + i64::from(borrows);
        self.last_share = core::mem::replace(
            &mut self.share,
            self.pace.fraction() - part + f32::from(borrows),
        );
        due
    }
}

kept! {
    struct Clock { pace, playout, last_drawn_time in TIME, speed, is_changing_speed, paced in TIME, now in TIME, elapsed in TIME, frame in SPAN,
        last_share in -2..=2, delay in 0..=crate::time::SECOND, ticks_behind in 0..=256, share in -2..=2 }
}
