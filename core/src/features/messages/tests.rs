use crate::testing::*;

record! { struct Chat { number: u8 = integer(0, 99) } }
const SCHEMA: Schema = BARE.messages(&[Chat::SHAPE]);

struct Echo;

impl Game for Echo {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        world.send(To::Player(player), &message.read::<Chat>().unwrap())
    }
}

fn number(event: Event) -> Option<u8> {
    if let Event::Message { message, .. } = event {
        message.read().map(|chat: Chat| chat.number)
    } else {
        None
    }
}

#[test]
fn messages_come_once_and_in_order_through_a_loss_either_way() {
    for to_lose in [[8, 0], [0, 8]] {
        let mut pair = Pair::new(&SCHEMA);
        pair.to_lose = to_lose;
        let mut heard = Vec::new();
        for sent in 0..20 {
            pair.client.send(&Chat { number: sent }).unwrap();
            pair.watch(1, &mut Echo, |event| heard.extend(number(event)));
        }
        pair.watch(40, &mut Echo, |event| heard.extend(number(event)));
        assert_eq!(heard, Vec::from_iter(0..20));
    }
}

#[test]
fn a_step_that_fails_sends_nothing() {
    let mut pair = Pair::new(&SCHEMA);
    pair.now += TICK;
    let mut fail = |world: &mut World| {
        world
            .send(To::All, &Chat { number: 1 })
            .and(Err(Error::Game("no")))
    };
    assert!(pair.server.update(pair.now, &mut fail).is_err());
    pair.world().send(To::All, &Chat { number: 2 }).unwrap();
    assert_eq!(pair.events(10, number), [2]);
}
