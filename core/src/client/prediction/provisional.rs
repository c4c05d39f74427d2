//! Under `instant`, the coming tick as it would turn out with the input so far. It is only drawn.

use crate::schema::{Kind, Sizes, TELEPORTS};
use crate::storage::stored;
use crate::world::{Role, Rows, Sample, Stepped, World};

stored! {
    pub(in crate::client) struct Provisional(sizes: &Sizes, is_on: bool) {
        slices {
            /// The table's counts after that step.
            counts: [i32; if is_on { sizes.table.words } else { 0 }],
        }
        values {
            /// The state that it was stepped from has changed since.
            pub is_stale: bool = true,
        }
    }
}

impl Provisional<'_> {
    /// Keeps the result of the running step, and undoes the step. One that failed leaves everything where it is.
    pub fn end_step(&mut self, world: &mut World, succeeded: bool) {
        let keep = |world: &World, is_moved: bool| {
            let table = &world.table;
            for slot in table.stepped() {
                let is_moved = is_moved && table.was_committed(slot);
                table.entity_cells(&world.layout, slot).each(|cell, place| {
                    self.counts[place] = if is_moved {
                        cell.round(table.words()[place]).0
                    } else {
                        table.counts()[place]
                    };
                });
            }
        };
        world.end_provisional_step::<Stepped>(succeeded, keep);
        world.tick += -1;
        self.is_stale = false;
    }

    /// A predicted entity `share` of the way through the step, if there is one.
    pub fn sample<'s>(
        &'s self,
        world: &'s World,
        kind: &Kind,
        index: usize,
        share: f32,
    ) -> Option<Sample<'s>> {
        if self.counts.is_empty()
            || world.table.slots()[kind.table.slot(index)].role() == Role::Local
        {
            return None;
        }
        let (from, to) = (
            world.table.count_rows(kind),
            Rows::new(&self.counts, &kind.table),
        );
        let moves = !self.is_stale && from.get(TELEPORTS, index) == to.get(TELEPORTS, index);
        Some(Sample {
            stepped: from,
            ..Sample::between(from, if moves { to } else { from }, share)
        })
    }
}
