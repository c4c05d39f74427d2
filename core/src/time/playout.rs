use super::transit::{Transit, stretch};
use super::{MILLISECOND, Micros, bounded};
use crate::checkpoint::kept;

/// The drawn time trails a late packet by so many quarters of the send interval. The rest
/// is covered by extrapolation, whose small errors cost less than the delay would.
const CUSHION_QUARTERS: i64 = 3;
const MAX_STRETCH_PERCENT: i64 = 5;
const JUMP: Micros = 300 * MILLISECOND;

/// Chooses which moment of a sender's stream to draw: as late a one as the link allows.
///
/// It follows a changing link by playing a few percent faster or slower, and never runs backwards.
///
/// ```
/// use foretick::parts::Playout;
///
/// let mut playout = Playout::new(50_000);
/// // Stamped 1.000 s by the sender, and here at 7.030 s by our own clock.
/// playout.observe(7_030_000, 1_000_000);
/// assert_eq!(playout.advance(7_040_000), Some(972_500));
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Playout {
    transit: Transit,
    interval: Micros,
    max_ahead: Micros,
    /// The most of each interval that is left to extrapolation.
    most_guessed: Micros,
    newest: Micros,
    /// Our time at the last frame, and how far the sender's time that we aim to draw is behind it.
    steered: Option<(Micros, Micros)>,
    drawn: Option<Micros>,
}

impl Playout {
    /// How far past the newest sample the drawn time runs by default.
    pub const MAX_EXTRAPOLATION: Micros = 200 * MILLISECOND;

    /// For a sender that sends every `interval`.
    pub fn new(interval: Micros) -> Self {
        Self {
            transit: Transit::new(),
            interval: interval.clamp(0, 1 << 40),
            max_ahead: Self::MAX_EXTRAPOLATION,
            most_guessed: Micros::MAX,
            newest: Micros::MIN,
            steered: None,
            drawn: None,
        }
    }

    /// Sets how far the drawn time may run past the newest sample before it waits.
    pub fn max_extrapolation(self, duration: Micros) -> Self {
        Self {
            max_ahead: bounded(duration).max(0),
            ..self
        }
    }

    /// Notes that what the sender stamped `stamp` arrived at `arrival`.
    pub fn observe(&mut self, arrival: Micros, stamp: Micros) {
        self.transit.push(bounded(arrival) - bounded(stamp));
        self.newest = self.newest.max(bounded(stamp));
    }

    /// The sender's time to draw in the frame at `now`, once something has arrived.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros) -> Option<Micros> {
        // What extrapolation may not cover, the delay must.
        let guessed = self.max_ahead.min(self.most_guessed);
        let cushion = (self.interval * CUSHION_QUARTERS / 4).max(self.interval - guessed);
        let target = self.transit.high()? + cushion;
        let now = bounded(now);
        let behind = match self.steered {
            Some((before, behind)) if (target - behind).abs() < JUMP => {
                behind + stretch(target - behind, (now - before).max(0), MAX_STRETCH_PERCENT)
            }
            _ => target,
        };
        self.steered = Some((now, behind));
        self.drawn = self
            .drawn
            .max(Some((now - behind).min(self.newest + self.max_ahead)));
        self.drawn
    }

    /// What the last [`advance`](Self::advance) returned.
    pub fn drawn(&self) -> Option<Micros> {
        self.drawn
    }

    /// For a sender that sends only some of its ticks: guesses no further than if it sent each,
    /// since that is how far a sudden stop is overshot.
    pub(crate) fn of_ticks(self, tick: Micros) -> Self {
        Self {
            most_guessed: tick - tick * CUSHION_QUARTERS / 4,
            ..self
        }
    }

    /// Notes a sample whose arrival says nothing of the link.
    pub(crate) fn observe_untimed(&mut self, arrival: Micros, stamp: Micros) {
        match self.transit.high() {
            Some(_) => self.newest = self.newest.max(bounded(stamp)),
            None => self.observe(arrival, stamp),
        }
    }

    /// Follows a sender that has left `interval` between its last two samples.
    pub(crate) fn follow_interval(&mut self, interval: Micros) {
        self.interval += (interval.min(3 * self.interval) - self.interval) / 8;
    }

    /// Forgets how long samples take, as when the sender's clock has stood still.
    pub(crate) fn restart(&mut self) {
        self.transit.clear();
        self.steered = None;
    }

    /// Notes that the sender's time has fallen behind ours by so much.
    pub(crate) fn slip(&mut self, by: Micros) {
        self.transit.shift(by);
        if let Some((before, behind)) = &mut self.steered {
            // So that it is stretched by a share of the sender's time, and not of ours.
            *before += by;
            *behind += by;
        }
    }

    pub(crate) fn interval(&self) -> Micros {
        self.interval
    }

    pub(crate) fn max_ahead(&self) -> Micros {
        self.max_ahead
    }
}

kept! {
    struct Playout {
        transit, interval in 0..=1 << 40, max_ahead in SPAN, most_guessed in 0..=i64::MAX,
        newest in i64::MIN..=1 << 60, steered in TIME, drawn in TIME
    } if |it| it.transit.high().is_none() || it.newest != Micros::MIN;
}
