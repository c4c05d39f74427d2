use core::f32::consts::{PI, TAU};
use core::ops::Range;

use crate::client::presentation::{DrawnKind, Pass};
use crate::math::Vector;
use crate::world::{Blended, Sample};

/// Does a pass over the value that begins at cell `at`, for one entity after another.
pub(crate) fn draw_column<T: Blended>(
    drawn: &mut DrawnKind,
    sample: &Sample,
    at: usize,
    indices: &Range<usize>,
    pass: Pass,
) {
    indices
        .clone()
        .for_each(|index| drawn.sweep_one::<T>(sample, at, index, pass));
}

impl DrawnKind<'_> {
    fn sweep_one<T: Blended>(&mut self, sample: &Sample, at: usize, index: usize, pass: Pass) {
        if let Pass::Draw(keep) = pass {
            self.set_offset::<T>(at, index, self.offset::<T>(at, index) * keep);
        }
        let value = sample.value::<T>(self.layout, self.cells, at, index);
        let shown = value.plus(self.offset::<T>(at, index));
        let drawn = self.drawn::<T>(at, index);
        match pass {
            Pass::Draw(_) => self.set_drawn(at, index, shown),
            Pass::Hide if shown.within(&self.cells[at]) == drawn => {}
            Pass::Hide if self.cells[at].turns() => {
                let steady = sample.steady_turn::<T>(self.cells, at, index);
                self.set_offset::<T>(
                    at,
                    index,
                    way_round(drawn.minus(value), self.offset::<T>(at, index), steady),
                );
            }
            Pass::Hide => self.set_offset::<T>(at, index, drawn.minus(value)),
        }
    }
}

/// A rotation's offset, the `short` way round or the long one. A steady spin that has waited for
/// news is behind, however far, so it catches up forwards. An offset that went the long way
/// `before` keeps to that.
fn way_round<V: Vector>(short: V, before: V, steady: Option<(V, V)>) -> V {
    /// An offset of fewer radians than this fades too slowly to undo a fast spin.
    const SLIGHT: f32 = 0.05;
    let size = short.length_squared();
    let is_ahead = steady.is_some_and(|(turn, miss)| {
        size > (4.0 * miss.length_squared()).max(SLIGHT * SLIGHT)
            && (turn + short).length_squared() > (turn - short).length_squared()
    });
    let was_long = before.length_squared() > PI * PI && (before - short).length_squared() > PI * PI;
    if (is_ahead || was_long) && size > 0.0 {
        short * (1.0 - TAU / libm::sqrtf(size))
    } else {
        short
    }
}
