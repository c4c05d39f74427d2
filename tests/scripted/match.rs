//! Prints every packet of one match with whole-number rules and times, as its siblings do.

use foretick::sim::{Link, LinkProfile};
use foretick::*;

record! {
    struct Input { dx: i8 = integer(-3, 3), fire: bool = button() }
    struct Walker { x: f32 = real(), shots: i32 = integer(0, 9999) }
    struct Shout { tick: i32 = integer(0, 99_999) }
}
const SCHEMA: Schema = Schema::new(50, Input::SHAPE)
    .entities(&[Walker::SHAPE])
    .messages(&[Shout::SHAPE]);

struct Rules;

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Walker::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, walker: &mut Walker, input: &Input| {
            walker.x += f32::from(input.dx) + world.random(id).below(3) as f32;
            if input.fire {
                world.send(
                    To::All,
                    &Shout {
                        tick: world.tick() as i32 + walker.shots,
                    },
                )?;
                walker.shots += 1;
            }
            Ok(())
        })
    }
}

fn send(link: &mut Link, now: Micros, packet: &[u8]) {
    println!(
        "{} {}",
        now / MILLISECOND,
        packet
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    );
    link.send(now, packet);
}

fn main() -> Result<(), Error> {
    let (mut server, mut seats) = (
        Server::new(&SCHEMA, ServerConfig::new().seed(0))?,
        Vec::new(),
    );
    for (link, seed) in [(LinkProfile::LOSSY, 0), (LinkProfile::AWFUL, 2)] {
        let client = Client::new(&SCHEMA, ClientConfig::new())?;
        seats.push((
            client,
            Link::new(link.clone(), seed)?,
            Link::new(link, seed + 1)?,
        ));
    }
    let mut buffer = [0; DEFAULT_PACKET_LIMIT];
    for ms in (0..20_000).step_by(7) {
        let now = ms * MILLISECOND;
        for ((_, up, _), peer) in seats.iter_mut().zip(0..) {
            while let Some((_, packet)) = up.receive(now) {
                server.receive(now, Peer(peer), packet)?;
            }
        }
        server.update(now, &mut Rules)?;
        while let Some((peer, packet)) = server.poll_packet(&mut buffer)? {
            send(&mut seats[peer.0 as usize].2, now, packet);
        }
        for (client, up, down) in &mut seats {
            while let Some((_, packet)) = down.receive(now) {
                client.receive(now, packet)?;
            }
            client.set_input(&Input {
                dx: ((ms >> 8) % 7 - 3) as i8,
                fire: ms % 37 == 0,
            })?;
            client.update(now, &mut Rules)?;
            while let Some(packet) = client.poll_packet(&mut buffer)? {
                send(up, now, packet);
            }
        }
    }
    Ok(())
}
