//! Corrections that are limited in size, or hidden at a steady speed. Such a `Smoothing` in the
//! settings turns this on, and so does [`set_smoothing`](Client::set_smoothing).

use core::ops::Range;

use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::client::observer::Happening;
use crate::client::presentation::{DrawnKind, Pass, Shaping};
use crate::math::Vector;
use crate::parts::{Decay, Smoothing};
use crate::schema::{Class, Sizes};
use crate::storage::Storage;
use crate::world::Sample;

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, _: &Sizes, _: &mut Storage<'a>) {
        client.presentation.drawn.painters.shaping = Some(&Self);
    }
}

impl Client<'_> {
    /// Changes how corrections to predicted entities are hidden.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.config.smoothing = smoothing;
        self.presentation.drawn.painters.shaping = Some(&OnClient);
        self.observe(Happening::Smoothing);
    }
}

impl Shaping for OnClient {
    fn hide(
        &self,
        drawn: &mut DrawnKind,
        sample: &Sample,
        indices: &Range<usize>,
        smoothing: &Smoothing,
    ) {
        for (at, cell) in drawn
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.width > 0)
        {
            for index in indices.clone() {
                drawn.hide_field(sample, at..at + usize::from(cell.width), index, smoothing);
            }
        }
    }

    fn fade_linearly(&self, drawn: &mut DrawnKind, indices: &Range<usize>, passed: f32) {
        drawn.fade_linearly(indices, passed);
    }
}

impl DrawnKind<'_> {
    /// Hides the change of one vector or rotation, within the limits on its length, and notes its
    /// size.
    fn hide_field(
        &mut self,
        sample: &Sample,
        cells: Range<usize>,
        index: usize,
        smoothing: &Smoothing,
    ) {
        let pool = self.kind.table;
        let places = cells.clone().map(|at| pool.word(at, index));
        let mut before = [0.0; 4];
        before
            .iter_mut()
            .zip(places.clone())
            .for_each(|(offset, place)| *offset = self.offsets[place]);
        let is_length = self.cells[cells.start].class == Class::REAL;
        self.sweep(sample, cells, &(index..index + 1), Pass::Hide);
        if is_length && smoothing.is_limited() {
            let share = smoothing.share_allowed(
                places
                    .clone()
                    .map(|place| self.offsets[place].length_squared())
                    .sum(),
            );
            places
                .clone()
                .for_each(|place| self.offsets[place] *= share);
        }
        if let Decay::Linear(_) = smoothing.decay {
            places.zip(before).for_each(|(place, before)| {
                self.speeds[place] += (self.offsets[place] - before).abs()
            });
        }
    }

    fn fade_linearly(&mut self, indices: &Range<usize>, passed: f32) {
        for at in 0..self.cells.len() {
            let column = self.kind.table.column(at, indices);
            for (offset, speed) in self.offsets[column.clone()]
                .iter_mut()
                .zip(&mut self.speeds[column])
            {
                // An offset that another sort of decay left has no speed yet.
                *speed = speed.max(offset.abs());
                let left = (offset.abs() - *speed * passed).max(0.0);
                *offset = left.copysign(*offset);
                *speed = if left > 0.0 { *speed } else { 0.0 };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::parts::{Decay, Smoothing};
    use crate::testing::*;

    #[test]
    fn a_linear_decay_is_over_after_its_duration() {
        let mut pair = Pair::new(&BARE.entities(&[Body::SHAPE]));
        pair.client
            .set_smoothing(Smoothing::new(Decay::Linear(0.5)));
        let entity = pair.world().spawn_for(ME, &body(0.0)).unwrap();
        pair.run(10, &mut idle);
        pair.world().set(entity, &body(30.0)).unwrap();
        let drawn = [7, 1, 1, 10].map(|ticks| {
            pair.run(ticks, &mut idle);
            pair.client.drawn::<Body>(entity).unwrap().pos.x
        });
        assert!(
            (drawn[1] - drawn[0] - 2.0).abs() < 0.01 && (drawn[2] - drawn[1] - 2.0).abs() < 0.01,
            "{drawn:?}"
        );
        assert_eq!(drawn[3], 30.0);
    }
}
