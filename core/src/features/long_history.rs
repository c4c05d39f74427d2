//! Draws entities that are seldom updated from snapshots older than the [`RECENT`] ones. At a high
//! tick rate, those last only a fraction of a second. A `history` of more than twice as many turns
//! this on.

use core::ops::Range;

use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::client::presentation::{DrawnKind, Moment};
use crate::schema::{Sizes, TELEPORTS};
use crate::storage::Storage;
use crate::world::{RECENT, Sample, ages_past};

/// How many snapshots back an entity that is seldom updated is looked for.
const SPARSE_REACH: usize = 384;

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, _: &Sizes, _: &mut Storage<'a>) {
        if client.world.history.depth > 2 * RECENT {
            client.presentation.far_back = Some(draw_if_sparse);
        }
    }
}

/// Draws entities that are in the same recent snapshots, if those are too few.
fn draw_if_sparse(moment: &Moment, drawn: &mut DrawnKind, indices: Range<usize>) -> bool {
    let have = moment.history.have[drawn.kind.history.slot(indices.start)];
    let older = have & ages_past(moment.last_age.unwrap_or(moment.age) as u32);
    let is_sparse = older == 0 || have.is_power_of_two();
    if is_sparse {
        indices.for_each(|index| moment.interpolate_sparse(drawn, index));
    }
    is_sparse
}

impl Moment<'_> {
    /// Draws an entity whose updates are so far apart that the recent snapshots do not hold two.
    fn interpolate_sparse(&self, drawn: &mut DrawnKind, index: usize) {
        let kind = drawn.kind;
        let latest = self.replica.latest(kind);
        let have = self.history.have[kind.history.slot(index)];
        let teleports = self
            .history
            .sample(kind, have, self.age)
            .map_or(latest, |sample| sample.stepped)
            .get(TELEPORTS, index);
        let is_in = |age: u32| self.history.holds(kind.history.slot(index), age.into());
        let at = |age| {
            self.history
                .search((kind, index), teleports, age, SPARSE_REACH, &is_in)
                .unwrap_or(Sample::at_rest(latest))
        };
        let now = at(self.age);
        let has_teleported = drawn.drop_offset_if_teleported(&now.stepped, index);
        let last = self.last_age.filter(|_| !has_teleported).map(at);
        self.hide_and_draw(drawn, &(index..index + 1), last.as_ref(), &now);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_is_on_only_where_the_recent_snapshots_are_a_small_part_of_the_history() {
        let is_on = |history| {
            client(&BARE, ClientConfig::new().history(history))
                .presentation
                .far_back
                .is_some()
        };
        assert_eq!([AUTO, 128, 129].map(is_on), [false, false, true]);
    }
}
