//! What was sent before `close` arrives, from either side.

use crate::game::*;

record! {
    struct Table { number: u8 = integer(0, 99), rows: Vec<u8> = bytes(100_000) }
}
const WITH_TABLES: Schema = SCHEMA.messages(&[Chat::SHAPE, Table::SHAPE]);
const LINKS: [LinkProfile; 3] = [
    LinkProfile::PERFECT,
    LinkProfile::LOSSY,
    LinkProfile::new(100 * MS).jitter(90 * MS).reordering(0.3),
];

fn table(number: u8, len: usize) -> Table {
    let mut random = Random::new(number.into());
    Table {
        number,
        rows: (0..len).map(|_| random.below(256) as u8).collect(),
    }
}

#[test]
fn a_server_that_closes_delivers_big_messages_and_short_ones_to_every_player() {
    for (link, seed) in LINKS
        .into_iter()
        .flat_map(|link| (0..4).map(move |seed| (link.clone(), seed)))
    {
        for (count, len) in [(1, 8000), (2, 100_000), (40, 5000)] {
            let mut sim = Setup {
                schema: WITH_TABLES,
                clients: 2,
                seed,
                ..setup(link.clone(), nothing)
            }
            .start();
            let sent: Vec<_> = (0..count).map(|number| table(number, len)).collect();
            sent.iter()
                .for_each(|table| sim.server.world_mut().send(To::All, table).unwrap());
            sim.server
                .world_mut()
                .send(To::All, &Chat::default())
                .unwrap();
            // Half of the matches close with a transfer under way.
            let mut heard = [const { (Vec::new(), 0) }; 2];
            let mut listen = |sim: &mut Sim, number: usize| {
                for event in sim.client(number).events() {
                    if let Event::Message { message, .. } = event {
                        heard[number].0.extend(message.read::<Table>());
                        heard[number].1 += usize::from(message.read::<Chat>().is_some());
                    }
                }
            };
            sim.run_with(seed as Micros % 2 * 200 * MS, &mut listen)
                .unwrap();
            sim.server.close().unwrap();
            sim.run_with(2 * SECOND, &mut listen).unwrap();
            for (number, (tables, chats)) in heard.iter().enumerate() {
                assert!(
                    *tables == sent && *chats == 1,
                    "{} of {count} on {link:?}, seed {seed}",
                    tables.len()
                );
                assert_eq!(
                    sim.client(number).status(),
                    Status::Disconnected(Disconnect::ServerClosed)
                );
            }
        }
    }
}

#[derive(Default)]
struct Listener(Vec<String>);

impl Game for Listener {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn on_message(&mut self, _: &mut World, _: Player, message: Payload) -> Result<(), Error> {
        assert!(
            message
                .read::<Table>()
                .is_none_or(|heard| heard == table(1, 20_000))
        );
        Ok(self.0.push(message.name().to_string()))
    }

    fn on_leave(&mut self, _: &mut World, _: Player, reason: Disconnect) -> Result<(), Error> {
        Ok(self.0.push(format!("{reason:?}")))
    }
}

#[test]
fn a_client_that_closes_is_heard_before_it_leaves() {
    for (link, seed) in LINKS
        .into_iter()
        .flat_map(|link| (0..10).map(move |seed| (link.clone(), seed)))
    {
        let server = Server::new(&WITH_TABLES, ServerConfig::new()).unwrap();
        let mut sim = Match::new(server, Listener::default(), seed);
        sim.join(
            Client::new(&WITH_TABLES, ClientConfig::new()).unwrap(),
            Listener::default(),
            link,
        )
        .unwrap();
        sim.run(3 * SECOND).unwrap();
        let client = sim.client_mut(0);
        client.send(&Chat::default()).unwrap();
        client.send(&table(1, 20_000)).unwrap();
        client.close().unwrap();
        sim.run(700 * MS).unwrap();
        assert_eq!(sim.game.0, ["Chat", "Table", "Left"], "seed {seed}");
    }
}
