//! Finds the entities near a point without looking at the rest.

use bytemuck::{Pod, Zeroable};

use crate::ids::TableSlot;
use crate::schema::Sizes;
use crate::storage::{larger, stored};
use crate::world::World;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub at: [f32; 3],
    pub slot: TableSlot,
}

/// Squares on each side: a power of two, with about one square for every four entities.
const fn side(sizes: &Sizes) -> usize {
    larger(sizes.table.slots.isqrt() / 2, 1).next_power_of_two()
}

stored! {
    /// A flat grid that wraps round, so a world of any extent fits. Far entities that share a
    /// square cost only a distance test.
    pub(crate) struct Grid(sizes: &Sizes) {
        slices {
            unsorted: [Point; sizes.table.slots],
            /// Sorted by square.
            points: [Point; sizes.table.slots],
            /// Where each square's points begin.
            starts: [u32; side(sizes) * side(sizes) + 2],
        }
        values {
            side: usize = side(sizes),
            /// The two axes along which the world is widest, since either of y and z may be up.
            axes: [usize; 2] = [0, 1],
            squares_per_unit: f32 = 1.0,
        }
    }
}

impl Grid<'_> {
    /// Sorts the world into squares that suit searches of about that radius.
    pub fn rebuild(&mut self, world: &World, radius: f32) {
        let mut low = [f32::MAX; 3];
        let mut high = [f32::MIN; 3];
        let mut count = 0;
        for kind in world
            .layout
            .kinds()
            .iter()
            .filter(|kind| world.layout.position(kind).is_some())
        {
            for slot in world.living(kind).map(|(index, _)| kind.table.slot(index)) {
                // It is near whenever its anchor is.
                if kind.is_relative() && !world.anchor(slot).is_none() {
                    continue;
                }
                let at = world.position(slot).unwrap_or_default();
                for axis in 0..3 {
                    low[axis] = if at[axis] < low[axis] {
                        at[axis]
                    } else {
                        low[axis]
                    };
                    high[axis] = if at[axis] > high[axis] {
                        at[axis]
                    } else {
                        high[axis]
                    };
                }
                self.unsorted[count] = Point { at, slot };
                count += 1;
            }
        }
        let [x, y, z] = [0, 1, 2].map(|axis| high[axis] - low[axis]);
        self.axes = if z <= x.min(y) {
            [0, 1]
        } else if y <= x {
            [0, 2]
        } else {
            [1, 2]
        };
        self.squares_per_unit = 2.0 / radius;

        // A counting sort. Each square's count goes two places up, so that the running sum leaves
        // its start one place up. Filling the square then moves that to its end, which is where the
        // next square's start belongs.
        let axes = self.axes;
        let side = self.side;
        let scale = self.squares_per_unit;
        let square = |at: [f32; 3]| {
            axes.iter().rev().fold(0, |square, &axis| {
                square * side + (line(at[axis] * scale) as usize & (side - 1))
            })
        };
        self.starts.fill(0);
        self.unsorted[..count].iter().for_each(|&point| {
            let square = square(point.at);
            self.starts[square + 2] += 1;
        });
        (1..self.starts.len()).for_each(|square| self.starts[square] += self.starts[square - 1]);
        self.unsorted[..count].iter().for_each(|&point| {
            let square = square(point.at);
            self.points[self.starts[square + 1] as usize] = point;
            self.starts[square + 1] += 1;
        });
    }

    /// Shows `visit` each point within `reach` of `centre` once, among some that are further.
    pub fn search(&self, centre: [f32; 3], reach: f32, mut visit: impl FnMut(&[Point])) {
        let [(column, columns), (row, rows)] = self.axes.map(|axis| {
            let [first, last] =
                [-reach, reach].map(|way| line((centre[axis] + way) * self.squares_per_unit));
            (
                first as usize % self.side,
                (last.abs_diff(first) as usize)
                    .saturating_add(1)
                    .min(self.side),
            )
        });
        for row in (row..row + rows).map(|row| (row & (self.side - 1)) * self.side) {
            let end = column + columns;
            for (from, to) in [
                (column, end.min(self.side)),
                (0, end.saturating_sub(self.side)),
            ] {
                visit(
                    &self.points[self.starts[row + from] as usize..self.starts[row + to] as usize],
                );
            }
        }
    }
}

/// The row or column at that many squares from the origin.
fn line(squares: f32) -> i32 {
    (squares as i32).saturating_sub((squares < 0.0).into())
}
