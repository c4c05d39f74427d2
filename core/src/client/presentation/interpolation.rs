//! Draws remote entities between the snapshots around the drawn time.

use core::ops::Range;

use super::smoothing::{DrawnKind, Fade};
use crate::client::replication::Replica;
use crate::parts::Smoothing;
use crate::schema::{Kind, TELEPORTS};
use crate::time::SnapshotNumber;
use crate::world::{History, Sample};

/// The moment for which one frame draws remote entities.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'m> {
    pub history: &'m History<'m>,
    pub replica: &'m Replica<'m>,
    /// The last snapshot that the drawn time has reached.
    pub reached: SnapshotNumber,
    /// The drawn time, as an age in snapshots.
    pub age: f32,
    /// The last frame's drawn time as such an age, if news may have changed what is known of that
    /// time.
    pub last_age: Option<f32>,
    /// A bit for each age whose snapshot has gained nothing since the last frame.
    pub unchanged: u64,
    pub smoothing: Smoothing,
    pub fade: Fade,
    pub far_back: Option<FarBack>,
}

/// Draws entities of which the recent snapshots have too few. Returns false if they have enough.
pub(crate) type FarBack = fn(&Moment, &mut DrawnKind, Range<usize>) -> bool;

/// How to blend the entities that are in the same snapshots.
pub(crate) struct Samples<'m> {
    /// The ages of those snapshots, as far back as they matter.
    pub ages: u64,
    pub now: Sample<'m>,
    /// For the last frame's moment, if the answer for that may have changed.
    last: Option<Sample<'m>>,
}

impl<'m> Moment<'m> {
    pub fn samples(&self, kind: &Kind, ages: u64) -> Samples<'m> {
        // An entity that has had no turn for as long as the history lasts rests at its latest
        // state.
        let at = |age| {
            self.history
                .sample(kind, ages, age)
                .unwrap_or_else(|| Sample::at_rest(self.replica.latest(kind)))
        };
        let last_age = self
            .last_age
            .filter(|&age| !History::encloses(kind, ages & self.unchanged, age));
        Samples {
            ages,
            now: at(self.age),
            last: last_age.map(at),
        }
    }

    /// Samples of one entity that blend only the snapshots on the same side of any teleport as
    /// `now` is.
    pub fn beside_teleport(&self, kind: &Kind, index: usize, now: &Sample) -> Samples<'m> {
        self.samples(
            kind,
            self.history
                .between_teleports(kind, index, now.stepped.get(TELEPORTS, index)),
        )
    }

    /// Draws entities that share their samples. Returns false if any of them was near a teleport.
    pub fn interpolate(
        &self,
        drawn: &mut DrawnKind,
        indices: &Range<usize>,
        samples: &Samples,
    ) -> bool {
        let Samples { now, last, .. } = samples;
        let drawn_teleports = &drawn.words[drawn.kind.table.column(TELEPORTS, indices)];
        let is_near_teleport = now.stepped.has_other_teleports(indices, drawn_teleports)
            || now.crosses_teleport(indices)
            || last
                .as_ref()
                .is_some_and(|last| last.crosses_teleport(indices));
        if !is_near_teleport {
            self.hide_and_draw(drawn, indices, last.as_ref(), now);
        } else if indices.len() > 1 {
            // Halving finds the few that teleported, and leaves the rest in long runs.
            let middle = indices.start + indices.len() / 2;
            self.interpolate(drawn, &(indices.start..middle), samples);
            self.interpolate(drawn, &(middle..indices.end), samples);
        } else {
            let Samples { now, last, .. } = self.beside_teleport(drawn.kind, indices.start, now);
            let has_teleported = drawn.drop_offset_if_teleported(&now.stepped, indices.start);
            self.hide_and_draw(
                drawn,
                indices,
                last.as_ref().filter(|_| !has_teleported),
                &now,
            );
        }
        !is_near_teleport
    }

    pub fn hide_and_draw(
        &self,
        drawn: &mut DrawnKind,
        indices: &Range<usize>,
        last: Option<&Sample>,
        now: &Sample,
    ) {
        if let Some(last) = last {
            drawn.hide(last, indices, &self.smoothing);
        }
        drawn.draw(now, indices, self.fade);
    }
}

/// How many values equal the first, before one does not. Long runs are the rule, so it compares
/// chunks first.
pub(crate) fn run_length<T: Copy + PartialEq>(values: &[T]) -> usize {
    const CHUNK: usize = 16;
    let Some((&first, rest)) = values.split_first() else {
        return 0;
    };
    let is_same = |chunk: &&[T]| {
        chunk[0] == first
            && chunk
                .iter()
                .fold(true, |all, &value| all & (value == first))
    };
    let whole = rest.chunks_exact(CHUNK).take_while(is_same).count() * CHUNK;
    1 + whole
        + rest[whole..]
            .iter()
            .take_while(|&&value| value == first)
            .count()
}
