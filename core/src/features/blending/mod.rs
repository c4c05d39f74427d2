//! Blending that is more than a straight line between two counts. An angle turns this on, or a
//! curve, a list, or a real with no range, whose counts far from zero are not evenly spaced.

mod drawing;
#[cfg(test)]
mod tests;
mod value;

pub(super) use drawing::draw_column;

use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::math::Weights;
use crate::schema::Sizes;
use crate::server::Server;
use crate::server::hooks::ServerHooks;
use crate::storage::Storage;
use crate::world::{Neighbours, Sample, Scalar, Spin};

/// How many earlier pairs of snapshots are looked at for the pace of a rotation.
const SPIN_PAIRS: usize = 8;

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, _: &Sizes, _: &mut Storage<'a>) {
        client.world.history.refine = Some(refine);
        client.presentation.drawn.painters.scalars = Some(draw_column::<Scalar>);
    }
}

pub(crate) struct OnServer;

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, _: &Sizes, _: &mut Storage<'a>) {
        server.world.history.refine = Some(refine);
    }
}

fn refine<'h>(neighbours: &Neighbours<'h, '_>, sample: &mut Sample<'h>) {
    if neighbours.kind.has_hermite() {
        add_curve(neighbours, sample);
    }
    if neighbours.kind.turns() {
        sample.spin = find_spin(neighbours);
    }
}

fn add_curve<'h>(neighbours: &Neighbours<'h, '_>, sample: &mut Sample<'h>) {
    let Neighbours {
        history,
        kind,
        from,
        to,
        newest_from,
        newer_than,
    } = *neighbours;
    let before = newest_from(from + 1);
    let after = newer_than(to);
    let spans = |older: u32, newer: u32| (older - newer) as f32 / (from - to) as f32;
    sample.before = history.rows(kind, before.unwrap_or(from));
    sample.after = history.rows(kind, after.unwrap_or(to));
    sample.curve = Weights::hermite(
        sample.share,
        before.map(|age| spans(age, from)),
        after.map(|age| spans(to, age)),
    );
    sample.slack = before.map_or(0.0, |age| history.slack / (age - from) as f32);
}

/// The closest pair of earlier snapshots, if that is closer than the sample's own.
fn find_spin<'h>(neighbours: &Neighbours<'h, '_>) -> Option<Spin<'h>> {
    let Neighbours {
        history,
        kind,
        from,
        to,
        newest_from,
        ..
    } = *neighbours;
    let mut spin = None;
    let mut newer = from;
    let mut closest = from - to;
    for _ in 0..SPIN_PAIRS {
        if closest == 1 {
            break;
        }
        let Some(older) = newest_from(newer + 1) else {
            break;
        };
        if older - newer < closest {
            closest = older - newer;
            let times = (from - to) as f32 / closest as f32;
            spin = Some(Spin {
                older: history.rows(kind, older),
                newer: history.rows(kind, newer),
                times,
            });
        }
        newer = older;
    }
    spin
}
