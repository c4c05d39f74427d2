//! A game's own types, and other crates', as fields.

use crate::game::*;

#[derive(Clone, Copy, PartialEq, Debug)]
struct Flags(u32);

impl AsField for Flags {
    type Plain = u32;

    fn to_plain(&self) -> u32 {
        self.0
    }

    fn from_plain(plain: u32) -> Self {
        Self(plain)
    }
}

record! {
    struct Body {
        pos: glam::Vec3 = vec3().position(),
        turn: glam::Quat = quat(),
        marks: [mint::Point2<f32>; 2] = vec2().array(2),
        flags: Option<Flags> = uint32().optional(),
        debt: i64 = int64(),
        account: u64 = uint64(),
    }
}

#[test]
fn they_cross_with_every_bit() {
    const BODIES: Schema = SCHEMA.singletons(&[Body::SHAPE]);
    let mut sim = Setup {
        schema: BODIES,
        ..setup(LinkProfile::LOSSY, nothing)
    }
    .start();
    let (id, blank) = sim.server.world().all::<Body>().unwrap().next().unwrap();
    assert_eq!(blank, Body::default());
    for (flags, debt, account) in [
        (u32::MAX, i64::MIN, u64::MAX),
        (1 << 31, -1, 1 << 63),
        (7, i64::MAX, 76_561_198_000_000_001),
    ] {
        let body = Body {
            pos: glam::vec3(1.0, -2.5, 3.0),
            turn: glam::Quat::from_xyzw(0.5, 0.5, -0.5, 0.5),
            marks: [[1.0, 2.0].into(), [3.0, 4.0].into()],
            flags: Some(Flags(flags)),
            debt,
            account,
        };
        sim.server.world_mut().set(id, &body).unwrap();
        sim.run(3 * SECOND).unwrap();
        assert_eq!(sim.client(0).confirmed(id), Some(body));
    }
}
