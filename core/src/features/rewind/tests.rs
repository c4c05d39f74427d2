use crate::testing::*;

record! { struct Shot { fire: bool = button().latched() } }
const SCHEMA: Schema = Schema::new(30, Shot::SHAPE).entities(&[Body::SHAPE.capacity(1)]);

#[test]
fn a_press_that_is_sent_twice_sees_the_target_where_it_was_drawn() {
    let mut pair = Pair::new(&SCHEMA);
    let target = pair.world().spawn(&body(-90.0)).unwrap();
    let mut seen = Vec::new();
    let mut step = |world: &mut World| {
        if world.is_server() && world.input::<Shot>(ME)?.fire {
            seen.push(world.rewind(ME)?.get::<Body>(target)?.pos.x);
        }
        world.each(|_, _, body: &mut Body| {
            body.pos.x += 1.0;
            Ok(())
        })
    };
    pair.run(40, &mut step);
    let drawn = pair.client.drawn::<Body>(target).unwrap().pos.x;
    pair.client.set_input(&Shot { fire: true }).unwrap();
    pair.to_lose = [1, 0];
    pair.run(20, &mut step);
    assert!(
        seen.len() == 1 && (seen[0] - drawn).abs() < 0.02,
        "{seen:?} {drawn}"
    );
}
