//! A predicted spawn is one entity from its first frame.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        throw: bool = button(),
        tug: Entity = entity(),
    }
    struct Angler {
        hook: Entity = entity().watched(),
        throws: i32 = integer(0, 1000),
    }
    struct Hook {
        x: f32 = real(),
        number: i32 = integer(0, 1000),
        is_tugged: bool = boolean(),
        is_named: bool = boolean().audience(Audience::Server),
    }
    struct Name {
        hook: Entity = entity(),
    }
    struct Whoosh {
        number: i32 = integer(0, 1000),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Order::SHAPE)
        .entities(&[Angler::SHAPE, Hook::SHAPE])
        .messages(&[Name::SHAPE])
        .effects(&[Whoosh::SHAPE])
}

/// A hook flies for `LIFE` milliseconds.
fn step<const LIFE: i32>(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, hook: &mut Hook| {
        hook.x += 1000.0 * world.dt();
        if hook.x > LIFE as f32 {
            world.despawn(id)
        } else {
            Ok(())
        }
    })?;
    world.controlled(|world, id, angler: &mut Angler, order: &Order| {
        if order.throw {
            angler.throws += 1;
            angler.hook = world.spawn_for(
                world.owner(id).unwrap(),
                &Hook {
                    number: angler.throws,
                    ..Hook::default()
                },
            )?;
            world.effect(
                angler.hook,
                &Whoosh {
                    number: angler.throws,
                },
            )?;
        }
        if world.contains(order.tug) {
            world.modify(order.tug, |hook: &mut Hook| hook.is_tugged = true)
        } else {
            Ok(())
        }
    })
}

#[derive(Default, PartialEq, Debug)]
struct Tally {
    spawned: i32,
    refused: i32,
    whooshes: i32,
    cancelled: i32,
    changes: i32,
}

/// Both players throw 40 times, often in the same tick. Returns what the first was told, and their corrections.
fn throw(crossing: &Crossing, step: Extra, names_hooks: bool) -> (Tally, u64) {
    let message = |world: &mut World, player, message: Payload| {
        let hook = message.read::<Name>().unwrap().hook;
        assert_eq!(world.owner(hook), Some(player));
        world.modify(hook, |hook: &mut Hook| hook.is_named = true)
    };
    let mut sim = crossing.start(
        schema,
        Plain {
            message,
            ..plain(give::<Angler>, step)
        },
        2,
    );
    let (start, before) = (sim.now(), sim.client(0).stats().corrections);
    let (mut tally, mut handles, mut numbers) = (Tally::default(), [Entity::NONE; 2], [0; 2]);
    sim.run_with(19 * SECOND, |sim, number| {
        let turn = (sim.now() - start) / (200 * MS);
        let client = sim.client_mut(number);
        let (id, angler) = client.mine::<Angler>().next().unwrap();
        let hook = client.world().get::<Angler>(id).unwrap().hook;
        if let (Ok(Hook { number: throws, .. }), true) = (client.world().get(hook), names_hooks) {
            if throws > core::mem::replace(&mut numbers[number], throws) {
                handles[number] = hook;
                client.send(&Name { hook }).unwrap();
            }
            assert_eq!(
                client.world().get::<Hook>(handles[number]).unwrap().number,
                throws
            );
            assert!(
                angler.throws == 0 || client.drawn::<Hook>(angler.hook).is_some(),
                "the drawn one resolves"
            );
        }
        client
            .set_input(&Order {
                throw: turn < 80 && turn % 2 == 0,
                tug: handles[number],
            })
            .unwrap();
        for event in client.events().filter(|_| number == 0) {
            let is_mine = |entity| client.world().owner(entity) != Some(Player(1));
            match event {
                Event::Spawned { entity, .. } => {
                    tally.spawned += i32::from(client.owner(entity) == Some(Player(0)))
                }
                Event::Despawned {
                    cause: Despawn::Refused,
                    ..
                } => tally.refused += 1,
                Event::Effect { entity, .. } => {
                    tally.whooshes += i32::from(names_hooks && is_mine(entity))
                }
                Event::EffectCancelled { .. } => tally.cancelled += 1,
                Event::Changed { entity, .. } => tally.changes += i32::from(entity == id),
                _ => {}
            }
        }
        for (_, hook) in sim
            .server
            .world()
            .all::<Hook>()
            .unwrap()
            .filter(|(_, hook)| hook.x > 1300.0)
        {
            assert!(
                hook.is_tugged && hook.is_named,
                "an input and a message found it by its predicted handle"
            );
        }
    })
    .unwrap();
    (tally, sim.client(0).stats().corrections - before)
}

const EACH_ONCE: Tally = Tally {
    spawned: 40,
    refused: 0,
    whooshes: 40,
    cancelled: 0,
    changes: 40,
};

#[test]
fn keeping_a_handle_causes_no_correction_and_no_false_change() {
    for crossing in crossings(&STEADY) {
        assert_eq!(throw(&crossing, step::<1500>, true), (EACH_ONCE, 0));
        let (brief, corrections) = throw(&crossing, step::<0>, false);
        assert_eq!(
            (brief.changes, brief.cancelled, corrections),
            (40, 0, 0),
            "for hooks that no snapshot has"
        );
    }
}

#[test]
fn a_late_press_moves_its_spawn_and_its_effect() {
    let mut corrections = 0;
    for crossing in crossings(&[
        LinkProfile::BURSTY,
        LinkProfile::new(200 * MS).jitter(30 * MS).loss(0.3),
    ]) {
        let (tally, wrong) = throw(&crossing, step::<1500>, true);
        assert_eq!(tally, EACH_ONCE);
        corrections += wrong;
    }
    assert!(corrections > 20, "some presses were late");
}

#[test]
fn a_spawn_is_not_mistaken_for_one_from_hours_before() {
    let step: Extra = |world| {
        world.controlled(|world, id, angler: &mut Angler, _: &Order| {
            if world.tick() % (1 << 18) == 1500 {
                angler.throws += 1;
                angler.hook = world.spawn_for(
                    world.owner(id).unwrap(),
                    &Hook {
                        number: angler.throws,
                        ..Hook::default()
                    },
                )?;
            }
            Ok(())
        })
    };
    let crossing = crossings(&STEADY[2..]).next().unwrap();
    let crossing = Crossing {
        tick_rate: 240,
        fps: 20,
        server: ServerConfig::new().send_interval(12),
        ..crossing
    };
    let mut sim = crossing.start(schema, plain(give::<Angler>, step), 1);
    let mut handles = Vec::new();
    sim.run_with(1100 * SECOND, |sim, _| {
        let spawned = |event| {
            if let Event::Spawned { entity, .. } = event {
                Some(entity)
            } else {
                None
            }
        };
        handles.extend(sim.client(0).events().filter_map(spawned));
    })
    .unwrap();
    let numbers: Vec<_> = handles
        .iter()
        .map(|&handle| sim.client(0).drawn::<Hook>(handle).unwrap().number)
        .collect();
    assert_eq!(
        (numbers, sim.client(0).stats().corrections),
        (vec![1, 2], 0)
    );
}
