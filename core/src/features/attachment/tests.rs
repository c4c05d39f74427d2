use crate::testing::*;

const SCHEMA: Schema = BARE.entities(&[Body::SHAPE.capacity(20).attachable()]);

#[test]
fn a_child_is_measured_from_its_parent_and_stays_put_when_that_goes() {
    let mut server = server(&SCHEMA, ServerConfig::new());
    let world = server.world_mut();
    let [parent, child] = [10.0, 12.0].map(|x| world.spawn(&body(x)).unwrap());
    world.attach(child, parent).unwrap();
    assert_eq!(world.get(child), Ok(body(2.0)));
    assert!(world.attach(parent, child).is_err());
    world.set(parent, &body(20.0)).unwrap();
    world.despawn(parent).unwrap();
    assert_eq!(
        (world.get(child), world.parent(child)),
        (Ok(body(22.0)), None)
    );
}

#[test]
fn a_child_is_sent_and_drawn_with_its_parent_however_far_out_it_is() {
    let mut pair = Pair::with(
        &SCHEMA,
        ServerConfig::new().radius(5.0),
        ClientConfig::new(),
    );
    let [near, on_near, far, on_far] =
        [3.0, 50.0, 60.0, 1.0].map(|x| pair.world().spawn(&body(x)).unwrap());
    pair.world().attach(on_near, near).unwrap();
    pair.world().attach(on_far, far).unwrap();
    pair.run(10, &mut idle);
    assert_eq!(
        [on_near, on_far].map(|child| pair.client.drawn(child)),
        [Some(body(50.0)), None]
    );
}
