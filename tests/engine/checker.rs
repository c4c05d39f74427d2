use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::game::*;

fn checked(extra: Extra) -> Sim {
    let (server, client) = (
        ServerConfig::new().check_determinism(true),
        ClientConfig::new().check_determinism(true),
    );
    Setup {
        server,
        client,
        ..setup(ROUGH, extra)
    }
    .start()
}

#[test]
fn a_sound_step_is_stepped_twice_and_acts_once() {
    let mut sim = checked(|world| {
        world.controlled(|world, id, _: &mut Ship, command: &Command| {
            if command.fire {
                world.spawn_for(Player(0), &Shot::default())?;
                world.send(To::Owner(id), &Chat::default())?;
            }
            Ok(())
        })
    });
    sim.input(2.0, true);
    assert_eq!(
        sim.events(0, 2 * SECOND, |event| matches!(
            event,
            Event::Message { .. }
        )
        .then_some(()))
            .len(),
        1
    );
    assert_eq!(
        (sim.true_ship().shots, sim.client(0).view::<Shot>().count()),
        (1, 1)
    );
    assert_eq!(
        (sim.server.stats().findings, sim.client(0).stats().findings),
        (0, 0)
    );
    assert_eq!(sim.game.steps.len() as Tick, 2 * sim.server.world().tick());
}

#[test]
fn a_step_with_hidden_state_is_caught_on_both_sides() {
    static CALLS: AtomicU8 = AtomicU8::new(0);
    let mut sim = checked(|world| {
        world.each(|world, _, ship: &mut Ship| {
            ship.pos.y += if world.tick() == 150 {
                CALLS.fetch_add(1, Relaxed).into()
            } else {
                0.0
            };
            Ok(())
        })
    });
    sim.run(3 * SECOND).unwrap();
    for finding in [
        sim.server.world_mut().take_finding(),
        sim.client_mut(0).world_mut().take_finding(),
    ] {
        let Some(Finding::Diverged {
            place,
            first,
            second,
            ..
        }) = finding
        else {
            panic!("{finding:?}")
        };
        assert_eq!(
            (
                place.tick,
                place.entity,
                place.field.as_str(),
                place.part,
                second - first
            ),
            (150, sim.ship_id(0), "pos", 1, 1.0)
        );
    }
    assert_eq!(sim.server.stats().findings, 1);
}

#[test]
fn a_write_that_rounding_keeps_swallowing_is_reported_once() {
    let mut sim = checked(nothing);
    sim.input(0.0005, false);
    sim.run(5 * SECOND).unwrap();
    let text = sim.server.world_mut().take_finding().unwrap().to_string();
    assert!(
        text.contains(
            "Ship.pos[0]: rounding to 0.000061035156 keeps swallowing a change of 0.00001"
        ),
        "{text}"
    );
    assert_eq!(sim.server.stats().findings, 1);
}
