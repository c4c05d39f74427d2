//! One level after another.

use crate::game::*;

fn level(number: i32) -> Chat {
    Chat {
        number,
        ..Chat::default()
    }
}

/// A shot that the client predicts, with an effect.
fn shoot(world: &mut World) -> Result<(), Error> {
    world.controlled(|world, id, _: &mut Ship, command: &Command| {
        if command.fire {
            world.spawn_for(world.owner(id).unwrap(), &Shot::default())?;
            world.effect(id, &Bang::default())?;
        }
        Ok(())
    })
}

fn levels(link: LinkProfile) -> Setup {
    Setup {
        clients: 2,
        server: ServerConfig::new().levels(true),
        ..setup(link, shoot)
    }
}

fn announced(sim: &mut Sim, number: usize) -> Vec<i32> {
    sim.events(number, 2 * SECOND, |event| {
        message_in::<Chat>(event).map(|it| it.number)
    })
}

#[test]
fn a_player_who_loads_is_sent_nothing_and_does_not_time_out() {
    let setup = levels(ROUGH);
    let mut sim = setup.start();
    let players = [0, 1].map(|it| sim.client(it).player().unwrap());
    sim.rock_at(1.0, 1.0);
    sim.server.world_mut().begin_level(&level(2)).unwrap();
    let rock = sim.rock_at(2.0, 2.0);
    assert_eq!(announced(&mut sim, 0), [2]);
    assert_eq!(
        sim.client(0).view::<Rock>().count() + sim.client(0).view::<Ship>().count(),
        0
    );
    // One loads at once, and the other's frames stop for two minutes.
    sim.client_mut(1).send(&level(1)).unwrap();
    sim.client_mut(1).send(&level(2)).unwrap();
    sim.client_mut(1).send(&level(2)).unwrap();
    sim.seat(0).next_frame += 120 * SECOND;
    sim.run(122 * SECOND).unwrap();
    assert_eq!(
        players.map(|it| sim.server.world().is_ready(it).unwrap()),
        [false, true]
    );
    assert_eq!(sim.game.chats, [(players[1], 2)]);
    assert!(sim.game.left.is_empty() && rock_x(&sim, rock).is_none());
    sim.client_mut(0).send(&level(2)).unwrap();
    let late = setup.add(&mut sim);
    assert_eq!(announced(&mut sim, late), [2]);
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.client(late).view::<Rock>().count(), 0);
    (0..2).for_each(|number| assert_same_world(&sim, number));
}

#[test]
fn nothing_of_the_old_level_acts_in_the_new() {
    for seed in 0..10 {
        let mut sim = Setup {
            seed,
            ..levels(ROUGH.loss(0.3))
        }
        .start();
        let player = sim.client(0).player().unwrap();
        sim.tap();
        let world = sim.server.world_mut();
        world.begin_level(&level(1)).unwrap();
        let ship = world.spawn_for(player, &Ship::default()).unwrap();
        let mut is_loaded = false;
        sim.film(5 * SECOND, |sim| {
            let is_told = sim
                .client(0)
                .events()
                .any(|it| message_in::<Chat>(it).is_some());
            let has_effect = sim
                .client(0)
                .events()
                .any(|it| matches!(it, Event::Effect { .. }));
            assert!(
                !(has_effect && sim.client(0).drawn::<Ship>(ship).is_some()),
                "seed {seed}"
            );
            is_loaded |= is_told;
            let fires = !is_loaded && sim.now() / (50 * MS) % 2 == 0;
            sim.input(if is_loaded { 0.0 } else { 5.0 }, fires);
            is_told.then(|| sim.client_mut(0).send(&level(1)).unwrap())
        });
        assert_eq!(sim.ship_id(0), ship);
        assert_eq!(
            (sim.true_ship().shots, sim.true_ship().pos.x),
            (0, 0.0),
            "seed {seed}"
        );
        assert_eq!(sim.client(0).view::<Shot>().count(), 0);
    }
}

#[test]
fn a_level_and_a_pause_outlast_a_hand_over() {
    let setup = levels(ROUGH);
    let mut sim = setup.start();
    sim.server.world_mut().begin_level(&level(3)).unwrap();
    let rock = sim.rock_at(2.0, 2.0);
    sim.server.set_time_scale(0.0).unwrap();
    sim.client_mut(0).send(&level(3)).unwrap();
    sim.run(2 * SECOND).unwrap();
    sim.server = Server::restore(
        &SCHEMA,
        &sim.server.hand_over(&SCHEMA).unwrap(),
        setup.server,
    )
    .unwrap();
    assert_eq!(announced(&mut sim, 0), []);
    assert!(sim.server.world().is_paused() && sim.client(0).world().is_paused());
    assert_eq!(
        [0, 1].map(|it| sim.client(it).drawn::<Rock>(rock).is_some()),
        [true, false]
    );
    let late = setup.add(&mut sim);
    assert_eq!(announced(&mut sim, late), [3]);
}
