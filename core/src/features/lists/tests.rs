use super::items::is_another_item;
use crate::testing::*;

record! { struct Bag { items: heapless::Vec<i32, 40> = integer(0, 1_000_000).list(40) } }
const SCHEMA: Schema = BARE.entities(&[Bag::SHAPE.capacity(1)]);

#[test]
fn a_place_holds_another_item_once_one_before_it_is_removed() {
    let server = server(&SCHEMA, ServerConfig::new());
    let layout = &server.world().layout;
    let cells = layout.cells(&layout.kinds()[0]);
    // The count of teleports, the length, and then the items.
    let old = |at: usize| [0, 3, 10, 20, 30][at];
    assert!(is_another_item(cells, 2, &old, &|at| [0, 2, 20, 30, 0][at]));
    assert!(!is_another_item(cells, 2, &old, &|at| [0, 3, 11, 20, 30][at]));
}

#[test]
fn removing_the_first_item_does_not_send_the_others_again() {
    let mut pair = Pair::new(&SCHEMA);
    let mut bag = Bag {
        items: (1..=40).map(|item| item * item * 600).collect(),
    };
    let entity = pair.world().spawn(&bag).unwrap();
    pair.run(20, &mut idle);
    bag.items.remove(0);
    pair.world().set(entity, &bag).unwrap();
    pair.bytes_down = 0;
    pair.run(1, &mut idle);
    assert!((1..30).contains(&pair.bytes_down), "{}", pair.bytes_down);
    pair.run(5, &mut idle);
    assert_eq!(pair.client.confirmed(entity), Some(bag));
}
