use heapless::Vec;

use super::{CorrectionOffset, Playout, Smoothing};
use crate::math::{Blendable, Weights};
use crate::time::{Micros, bounded, seconds};

/// The last `N` time-stamped values of something remote, drawn a little in the past.
///
/// ```
/// use foretick::parts::SnapshotBuffer;
///
/// let mut buffer = SnapshotBuffer::<f32, 16>::new(100_000);
/// buffer.push(140_000, 100_000, 1.0);
/// buffer.push(145_000, 0, 0.0); // overtaken on the way
/// assert_eq!(buffer.sample(25_000), Some(0.25));
/// assert_eq!(buffer.sample(150_000), Some(1.5));
/// // In a game, let it choose the moment: it adapts its delay to the link.
/// assert!(buffer.draw(160_000).is_some());
/// ```
#[derive(Clone, Debug)]
pub struct SnapshotBuffer<T: Blendable, const N: usize> {
    samples: Vec<(Micros, T), N>,
    hermite: bool,
    playout: Playout,
    offset: CorrectionOffset<T>,
    last_frame: Option<Micros>,
    dropped: u64,
}

impl<T: Blendable, const N: usize> SnapshotBuffer<T, N> {
    /// For a sender that sends every `interval`. It blends in straight lines.
    pub fn new(interval: Micros) -> Self {
        const { assert!(N > 0, "a SnapshotBuffer needs room for a sample") };
        Self {
            samples: Vec::new(),
            hermite: false,
            playout: Playout::new(interval),
            offset: CorrectionOffset::new(Smoothing::REMOTE),
            last_frame: None,
            dropped: 0,
        }
    }

    /// Blends along Hermite curves, with tangents taken from the neighbouring samples.
    pub fn hermite(self) -> Self {
        Self {
            hermite: true,
            ..self
        }
    }

    /// Sets how far past the newest sample the value moves on before it waits.
    pub fn max_extrapolation(self, duration: Micros) -> Self {
        Self {
            playout: self.playout.max_extrapolation(duration),
            ..self
        }
    }

    /// Adds a value that the sender stamped `stamp`, in any order. A full buffer loses its oldest.
    pub fn push(&mut self, arrival: Micros, stamp: Micros, value: T) {
        let stamp = bounded(stamp);
        let full = self.samples.is_full();
        let place = self
            .samples
            .binary_search_by_key(&stamp, |sample| sample.0)
            .err();
        let Some(place) = place.and_then(|place| place.checked_sub(full.into())) else {
            self.dropped += 1;
            return;
        };
        let before = self.sample_drawn();
        if full {
            self.samples.remove(0);
        }
        self.samples
            .insert(place, (stamp, value))
            .ok()
            .expect("room was made for one sample");
        self.playout.observe(arrival, stamp);
        if let Some((before, after)) = before.zip(self.sample_drawn()) {
            self.offset.correct(before, after);
        }
    }

    /// The value at the sender's `time`: the oldest before the first stamp, and none if empty.
    pub fn sample(&self, time: Micros) -> Option<T> {
        let (&(oldest, first), &(newest, _)) = self.samples.first().zip(self.samples.last())?;
        if time <= oldest || oldest == newest {
            return Some(first);
        }
        let time = time.min(newest + self.playout.max_ahead());
        let next = self
            .samples
            .partition_point(|sample| sample.0 < time)
            .min(self.samples.len() - 1);
        let (start, from) = self.samples[next - 1];
        let (end, to) = self.samples[next];
        let spans = |duration: Micros| duration as f32 / (end - start) as f32;
        if !self.hermite || time == end {
            return Some(from.lerp(to, spans(time - start)));
        }
        let before = next.checked_sub(2).map(|at| self.samples[at]);
        let after = self.samples.get(next + 1);
        let weights = Weights::hermite(
            spans(time - start),
            before.map(|sample| spans(start - sample.0)),
            after.map(|sample| spans(sample.0 - end)),
        );
        Some(weights.apply([
            before.map_or(from, |sample| sample.1),
            from,
            to,
            after.map_or(to, |sample| sample.1),
        ]))
    }

    /// The value to draw in the frame at `now`. What late data changed is smoothed over.
    pub fn draw(&mut self, now: Micros) -> Option<T> {
        let before = self.last_frame.replace(now).unwrap_or(now);
        self.offset.advance(seconds(now.saturating_sub(before)));
        self.playout.advance(now);
        self.sample_drawn().map(|value| self.offset.apply(value))
    }

    /// The sender's time that was last drawn.
    pub fn drawn_time(&self) -> Option<Micros> {
        self.playout.drawn()
    }

    /// Forgets all samples, so that nothing blends across a teleport.
    pub fn clear(&mut self) {
        self.samples.clear();
        self.offset.clear();
    }

    /// How many samples were refused as repeats, or as older than all in a full buffer.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    fn sample_drawn(&self) -> Option<T> {
        self.sample(self.playout.drawn()?)
    }
}
