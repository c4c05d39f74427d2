//! Rotations in three dimensions, whose four cells are one value. A `quat` field turns this on.

use super::blending::draw_column;
use crate::Quat;
use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::schema::{Sizes, Unrounded, float, word};
use crate::server::Server;
use crate::server::hooks::ServerHooks;
use crate::storage::Storage;

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, _: &Sizes, _: &mut Storage<'a>) {
        client.world.layout.hooks.tidy.extend([normalize as _]);
        client.presentation.drawn.painters.quaternions = Some(draw_column::<Quat>);
    }
}

pub(crate) struct OnServer;

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, _: &Sizes, _: &mut Storage<'a>) {
        server.world.layout.hooks.tidy.extend([normalize as _]);
    }
}

/// Brings each quaternion to unit length, unless only rounding keeps it from that: a rotation that
/// nobody touches must keep its counts.
fn normalize(
    &mut Unrounded {
        cells,
        ref mut words,
        stride,
        len,
    }: &mut Unrounded,
) {
    for (at, cell) in cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.begins_quat())
    {
        for index in 0..len {
            let places: [usize; 4] = core::array::from_fn(|part| (at + part) * stride + index);
            let quat = Quat::from(places.map(|place| float(words[place])));
            let is_unit = (quat.dot(quat) - 1.0).abs() <= 4.0 * cell.precision + 1e-6;
            // One that is not finite is left for the check that reports it.
            if !is_unit && places.iter().all(|&place| cell.is_finite(words[place])) {
                for (place, part) in places.into_iter().zip(<[f32; 4]>::from(quat.normalized())) {
                    words[place] = word(part);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    record! { struct Top { turn: Quat = quat() } }

    #[test]
    fn a_quaternion_is_brought_to_unit_length() {
        let mut server = server(&BARE.entities(&[Top::SHAPE]), ServerConfig::new());
        let top = server
            .world_mut()
            .spawn(&Top {
                turn: [0.0, 3.0, 0.0, 0.0].into(),
            })
            .unwrap();
        server.update(0, &mut idle).unwrap();
        assert_eq!(
            server.world().get(top),
            Ok(Top {
                turn: [0.0, 1.0, 0.0, 0.0].into()
            })
        );
    }
}
