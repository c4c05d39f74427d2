use crate::testing::*;

const SCHEMA: Schema = BARE.entities(&[Body::SHAPE.capacity(4)]);

fn shoot(world: &mut World) -> Result<(), Error> {
    if world.input::<Command>(ME)?.fire {
        world.spawn_for(ME, &body(7.0))?;
    }
    Ok(())
}

#[test]
fn the_servers_entity_takes_over_and_the_first_handle_still_works() {
    let mut pair = Pair::new(&SCHEMA);
    pair.client
        .set_input(&Command {
            fire: true,
            push: 0.0,
        })
        .unwrap();
    let mut confirmed = Vec::new();
    pair.watch(15, &mut shoot, |event| {
        if let Event::Confirmed { predicted, entity } = event {
            confirmed.push([predicted, entity]);
        }
    });
    let [[predicted, entity]] = confirmed[..] else {
        panic!("{confirmed:?}")
    };
    assert_ne!(predicted, entity);
    assert_eq!(pair.client.world().get(predicted), Ok(body(7.0)));
    assert_eq!(
        pair.client.view::<Body>().collect::<Vec<_>>(),
        [(entity, body(7.0))]
    );
}

#[test]
fn a_client_with_no_places_for_spawns_says_so() {
    let mut pair = Pair::with(&SCHEMA, ServerConfig::new(), ClientConfig::new().spawns(0));
    pair.client
        .set_input(&Command {
            fire: true,
            push: 0.0,
        })
        .unwrap();
    let result = pair.client.update(pair.now + 2 * TICK, &mut shoot);
    assert!(
        matches!(result, Err(Error::TableFull { capacity: 0, .. })),
        "{result:?}"
    );
}
