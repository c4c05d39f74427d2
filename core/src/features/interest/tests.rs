use crate::testing::*;

const SCHEMA: Schema = BARE.entities(&[Body::SHAPE.capacity(4)]);

#[test]
fn an_entity_comes_at_the_radius_and_lingers_a_tenth_further() {
    let mut pair = Pair::with(
        &SCHEMA,
        ServerConfig::new().radius(10.0),
        ClientConfig::new(),
    );
    let entity = pair.world().spawn(&body(50.0)).unwrap();
    let seen = [10.5, 9.5, 10.5, 11.5].map(|x| {
        pair.world().set(entity, &body(x)).unwrap();
        pair.run(10, &mut idle);
        pair.client.world().contains(entity)
    });
    assert_eq!(seen, [false, true, true, false]);
}

#[test]
fn a_step_that_fails_reveals_nothing() {
    let mut pair = Pair::with(
        &SCHEMA,
        ServerConfig::new().radius(10.0).reveals(1),
        ClientConfig::new(),
    );
    let far = pair.world().spawn(&body(50.0)).unwrap();
    pair.now += TICK;
    let mut fail = |world: &mut World| world.reveal(ME, far, true).and(Err(Error::Game("no")));
    assert!(pair.server.update(pair.now, &mut fail).is_err());
    pair.run(10, &mut idle);
    assert!(!pair.client.world().contains(far));
    pair.world().reveal(ME, far, true).unwrap();
    pair.run(10, &mut idle);
    assert!(pair.client.world().contains(far));
}
