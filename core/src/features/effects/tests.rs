use crate::testing::*;

record! { struct Bang { size: u8 = integer(0, 9) } }
const SCHEMA: Schema = BARE
    .entities(&[Body::SHAPE.capacity(4)])
    .effects(&[Bang::SHAPE]);

fn size(event: Event) -> Option<u8> {
    if let Event::Effect { effect, .. } = event {
        effect.read().map(|bang: Bang| bang.size)
    } else {
        None
    }
}

#[test]
fn a_predicted_effect_is_reported_once() {
    let mut pair = Pair::new(&SCHEMA);
    pair.world().spawn_for(ME, &body(0.0)).unwrap();
    pair.run(10, &mut idle);
    pair.client
        .set_input(&Command {
            fire: true,
            push: 0.0,
        })
        .unwrap();
    let mut shoot = |world: &mut World| {
        world.controlled(|world, id, _: &mut Body, command: &Command| {
            if command.fire {
                world.effect(id, &Bang { size: 3 })
            } else {
                Ok(())
            }
        })
    };
    let mut sizes = Vec::new();
    pair.watch(30, &mut shoot, |event| sizes.extend(size(event)));
    assert_eq!(sizes, [3]);
}

#[test]
fn only_witnesses_get_an_effect_and_a_lost_one_comes_again() {
    let mut pair = Pair::with(
        &SCHEMA,
        ServerConfig::new().radius(5.0),
        ClientConfig::new(),
    );
    for (x, size) in [(1.0, 1), (50.0, 2)] {
        let entity = pair.world().spawn(&body(x)).unwrap();
        pair.world().effect(entity, &Bang { size }).unwrap();
    }
    pair.to_lose = [0, 6];
    assert_eq!(pair.events(40, size), [1]);
}
