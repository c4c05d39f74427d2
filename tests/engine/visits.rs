//! Loops over entities, and writes by the handle of the one that is being visited.

use crate::game::*;

record! {
    struct Unit { pos: Vec2 = vec2().position(), hp: u8 = integer(0, 100), fuel: u8 = integer(0, 100) }
}
const UNITS: Schema = Schema::new(30, Command::SHAPE).entities(&[Unit::SHAPE.attachable()]);

/// Steps two units once, at x = 1 and x = 10.
fn step(
    mut visit: impl FnMut(&mut World, Entity, &mut Unit, [Entity; 2]) -> Result<(), Error>,
) -> Result<[(Unit, f32); 2], Error> {
    let mut server = Server::new(&UNITS, ServerConfig::new())?;
    let unit = |x| Unit {
        pos: Vec2::new(x, 0.0),
        hp: 100,
        fuel: 50,
    };
    let both = [
        server.world_mut().spawn(&unit(1.0))?,
        server.world_mut().spawn(&unit(10.0))?,
    ];
    server.update(0, &mut |world: &mut World| {
        world.each(|world, id, unit| visit(world, id, unit, both))
    })?;
    Ok(both.map(|id| {
        (
            server.world().get(id).unwrap(),
            server.world().pose(id).unwrap().position.x,
        )
    }))
}

#[test]
fn a_blast_hurts_whoever_set_it_off_and_their_own_write_is_kept_too() {
    let by_handle = step(|world, _, unit, both| {
        unit.fuel -= 5;
        both.iter()
            .try_for_each(|&hit| world.modify(hit, |it: &mut Unit| it.hp -= 10))
    });
    let by_inner_loop = step(|world, _, unit, _| {
        unit.fuel -= 5;
        world.each(|_, _, it: &mut Unit| Ok(it.hp -= 10))
    });
    for units in [by_handle, by_inner_loop] {
        assert_eq!(
            units.unwrap().map(|(unit, _)| (unit.hp, unit.fuel)),
            [(80, 45); 2]
        );
    }
}

#[test]
fn one_field_that_is_changed_in_both_ways_is_named() {
    let error = step(|world, id, unit, _| {
        unit.hp -= 10;
        world.modify(id, |it: &mut Unit| it.hp -= 10)
    });
    assert!(
        error
            .unwrap_err()
            .to_string()
            .starts_with("Unit.hp was changed both")
    );
}

#[test]
fn attaching_meanwhile_is_no_write_and_a_seat_that_is_then_given_is_kept() {
    let moved_first = step(|world, id, unit, [child, parent]| {
        if id == child {
            unit.pos.x += 1.0;
            world.attach(child, parent)?;
            world.modify(child, |it: &mut Unit| it.hp = 7)?;
        }
        Ok(())
    });
    let (unit, x) = moved_first.unwrap()[0];
    assert_eq!((unit.hp, unit.pos.x, x), (7, -8.0, 2.0));

    let seated = step(|world, id, unit, [child, parent]| {
        if id == child {
            unit.fuel = 0;
            world.attach(child, parent)?;
            world.modify(child, |it: &mut Unit| it.pos.x = 0.5)?;
        }
        Ok(())
    });
    let (unit, x) = seated.unwrap()[0];
    assert_eq!((unit.fuel, unit.pos.x, x), (0, 0.5, 10.5));
}

/// Three units, of 10, 20 and 30 hp, after one step.
fn three_after(mut step: impl FnMut(&mut World) -> Result<(), Error>) -> Vec<(u8, u8)> {
    let mut server = Server::new(&UNITS, ServerConfig::new()).unwrap();
    for hp in [10, 20, 30] {
        let unit = Unit {
            hp,
            ..Unit::default()
        };
        server.world_mut().spawn(&unit).unwrap();
    }
    server.update(0, &mut step).unwrap();
    let units = server.world().all::<Unit>().unwrap();
    units.map(|(_, unit)| (unit.hp, unit.fuel)).collect()
}

#[test]
fn each_pair_comes_once_and_both_are_written_back() {
    let units = three_after(|world| {
        world.pairs(
            |_, (_, older): (_, &mut Unit), (_, newer): (_, &mut Unit)| {
                older.fuel += newer.hp;
                newer.fuel += 1;
                Ok(())
            },
        )
    });
    assert_eq!(units, [(10, 50), (20, 31), (30, 2)]);
}

#[test]
fn a_despawned_entity_is_in_no_later_pair() {
    let units = three_after(|world| {
        world.pairs::<Unit, Unit>(|world, (older, _), (_, newer)| {
            newer.fuel += 1;
            world.despawn(older)
        })
    });
    assert_eq!(units, [(30, 1)]);
}

#[test]
fn a_struct_with_a_kind_s_name_and_other_fields_is_told_so() {
    record! {
        struct Unit { hp: u8 = integer(0, 100) }
    }
    let mut server = Server::new(&UNITS, ServerConfig::new()).unwrap();
    let error = server.world_mut().spawn(&Unit::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the schema does not list Unit as this struct has it: their fields differ"
    );
}
