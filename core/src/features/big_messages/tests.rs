use super::ranges::Ranges;
use crate::storage::Storage;
use crate::testing::*;

record! { struct Map { tiles: Bytes<9000> = bytes(9000) } struct Chat { number: u8 = integer(0, 9) } }
const SCHEMA: Schema = BARE.messages(&[Map::SHAPE, Chat::SHAPE]);

#[test]
fn ranges_join_up_and_name_the_first_gap() {
    let mut block = [0; 8];
    let mut ranges = Ranges::new(2, &mut Storage::Block(&mut block));
    assert_eq!(
        [10..20, 30..40, 50..60].map(|range| ranges.add(range)),
        [true, true, false]
    );
    assert_eq!(ranges.first_gap(15..100), Some(20..30));
    assert!(ranges.add(0..30));
    assert_eq!((ranges.prefix, ranges.later().count()), (40, 0));
}

#[test]
fn lost_segments_come_again_and_hold_up_no_short_message() {
    let mut pair = Pair::new(&SCHEMA);
    let tiles: [u8; 9000] = core::array::from_fn(|at| (at % 251) as u8);
    let map = Map {
        tiles: Bytes::new(&tiles).unwrap(),
    };
    pair.world().send(To::All, &map).unwrap();
    pair.world().send(To::All, &Chat { number: 1 }).unwrap();
    pair.to_lose = [0, 4];
    let heard = pair.events(90, |event| {
        if let Event::Message { message, .. } = event {
            Some(message.read::<Map>())
        } else {
            None
        }
    });
    assert_eq!(heard, [None, Some(map)]);
}
