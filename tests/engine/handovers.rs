//! A change of owner or role is invisible.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Idle {}
    struct Wheel {
        x: f32 = real(),
        turn: f32 = angle(),
        laps: i32 = integer(0, 100_000).watched(),
        secret: f32 = real().audience(Audience::Owner).watched(),
        code: i32 = integer(0, 99).audience(Audience::Owner).watched(),
    }
    struct Click {
        lap: i32 = integer(0, 100_000),
    }
}

fn schema<const WHO: usize>(tick_rate: u32) -> Schema<'static> {
    let kinds = const {
        &[Wheel::SHAPE.predict([Predict::Owner, Predict::Everyone, Predict::Nobody][WHO])]
    };
    Schema::new(tick_rate, Idle::SHAPE)
        .entities(kinds)
        .effects(&[Click::SHAPE])
}

fn roll(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, wheel: &mut Wheel| {
        wheel.x += 10.0 * world.dt();
        wheel.turn += 8.0 * world.dt();
        if wheel.x < wheel.laps as f32 {
            return Ok(());
        }
        wheel.laps += 1;
        world.effect(id, &Click { lap: wheel.laps })
    })
}

fn hand_round(crossing: &Crossing, schema: fn(u32) -> Schema<'static>) {
    let mut sim = crossing.start(schema, plain(nobody, roll), 3);
    let wheel = sim
        .server
        .world_mut()
        .spawn(&Wheel {
            secret: 50.0,
            code: 7,
            ..Wheel::default()
        })
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let mut last = [0, 1, 2].map(|number| only::<Wheel>(sim.client(number)));
    let mut clicks = [const { Vec::new() }; 3];
    for (owner, lasts) in [
        (Some(0), 1500),
        (Some(1), 1500),
        (None, 200),
        (Some(0), 100),
        (Some(1), 300),
        (None, 3000),
    ] {
        sim.server
            .world_mut()
            .set_owner(wheel, owner.map(Player))
            .unwrap();
        sim.run_with(lasts * MS, |sim, number| {
            let client = sim.client(number);
            let (now, before) = (only::<Wheel>(client), last[number]);
            last[number] = now;
            assert!(
                now.x >= before.x && (now.turn - before.turn).sin() >= 0.0,
                "{before:?} to {now:?}"
            );
            assert!(
                now.x - before.x < 25.0 / crossing.fps as f32,
                "{before:?} to {now:?}"
            );
            assert!(now.laps >= before.laps);
            if client.mine::<Wheel>().next().is_some() {
                assert_eq!((now.secret, now.code), (50.0, 7));
            }
            for event in client.events() {
                match event {
                    Event::Effect { effect, .. } => {
                        clicks[number].push(effect.read::<Click>().unwrap().lap)
                    }
                    Event::Changed { field, .. } => assert_eq!(field, "laps"),
                    other => panic!("{other:?}"),
                }
            }
        })
        .unwrap();
    }
    for mut laps in clicks {
        laps.sort();
        assert!(
            laps.len() > 55 && laps.windows(2).all(|pair| pair[1] == pair[0] + 1),
            "{laps:?}"
        );
    }
}

#[test]
fn a_steady_mover_goes_on_forwards_with_each_effect_once_and_no_false_change() {
    for crossing in crossings(&STEADY).chain(crossings(&UNSTEADY[..1])) {
        for schema in [schema::<0>, schema::<1>, schema::<2>] {
            hand_round(&crossing, schema);
        }
    }
}
