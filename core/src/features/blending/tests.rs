use crate::testing::*;
use crate::world::{Rows, Sample, Spin};

record! { struct Top { turn: f32 = angle() } }

#[test]
fn an_angle_goes_the_short_way_unless_it_was_spinning_fast_enough_to_go_round() {
    let server = server(&BARE.entities(&[Top::SHAPE]), ServerConfig::new());
    let layout = &server.world().layout;
    let cells = layout.cells(&layout.kinds()[0]);
    let states = [-1.0_f32, 0.0, 4.0 - core::f32::consts::TAU]
        .map(|turn| [0, cells[1].round(turn.to_bits() as i32).0]);
    let [older, from, to] = states.each_ref().map(|counts| Rows::of_one(counts));
    let halfway = |spin| {
        f32::from_bits(
            Sample {
                spin,
                ..Sample::between(from, to, 0.5)
            }
            .word(layout, cells, 1, 0) as u32,
        )
    };
    assert!((halfway(None) + 1.1416).abs() < 0.01);
    assert!(
        (halfway(Some(Spin {
            older,
            newer: from,
            times: 4.0
        })) - 2.0)
            .abs()
            < 0.01
    );
}
