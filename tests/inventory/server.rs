//! The inventory game's server, which `tests/python/test_inventory.py` runs on simulated time.
//!
//! Each line in is a time and the packets that have come, as `peer:hex`. Each line out is the packets to send.

mod schema;

use foretick::*;
use schema::{Chat, Command, Hero, Item, Map, Sort};

struct Rules;

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let item = |count| Item {
            sort: Sort::HealingPotion,
            count,
            label: Text::new("très rare").unwrap(),
            charge: None,
        };
        let friend = world.players().find(|&other| other != player);
        let hero = Hero {
            account: u64::MAX - u64::from(player.0),
            friend,
            bag: (1..=150).map(item).collect(),
            ..Hero::default()
        };
        world.spawn_for(player, &hero).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|_, _, hero: &mut Hero, command: &Command| {
            if command.loot {
                let shield = Item {
                    sort: Sort::Shield,
                    count: 1,
                    charge: Some(2.5),
                    ..Item::default()
                };
                hero.bag
                    .insert(0, shield)
                    .or(Err(Error::Game("the bag is full")))?;
                hero.stash
                    .push(u32::MAX)
                    .or(Err(Error::Game("the stash is full")))?;
            }
            hero.bag[3].count += u16::from(command.polish);
            Ok(())
        })
    }

    /// A map goes on to everybody, with a line behind it.
    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        message
            .read::<Map>()
            .map_or(Ok(()), |map| world.send(To::All, &map))?;
        world.send(
            To::All,
            &Chat {
                from: Some(player),
                line: Text::new("a map is coming")?,
            },
        )
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let document =
        OwnedSchema::from_json(&std::fs::read_to_string("tests/inventory/schema.json")?)?;
    let mut server = document.with(|schema| Server::new(schema, ServerConfig::new()))?;
    let mut buffer = [0; DEFAULT_PACKET_LIMIT];
    for line in std::io::stdin().lines() {
        let line = line?;
        let mut words = line.split(' ');
        let now = words.next().unwrap_or_default().parse()?;
        for (peer, hex) in words.filter_map(|word| word.split_once(':')) {
            let bytes = (0..hex.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
            server.receive(
                now,
                Peer(peer.parse()?),
                &bytes.collect::<Result<Vec<_>, _>>()?,
            )?;
        }
        server.update(now, &mut Rules)?;
        while let Some((peer, packet)) = server.poll_packet(&mut buffer)? {
            print!(
                "{}:{} ",
                peer.0,
                packet
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect::<String>()
            );
        }
        println!();
    }
    Ok(())
}
