//! Clients that are sent the same entities share the work of coding them.

use foretick::sim::{Link, LinkProfile};
use foretick::*;

record! {
    struct Input {}
    struct Mover {
        pos: Vec3 = vec3().precision(0.01).watch_precision(0.04),
        yaw: f32 = angle(),
        fuel: u8 = integer(0, 200).audience(Audience::Owner),
    }
    struct Spark { heat: f32 = real() }
}

const PLAYERS: usize = 12;
const SCHEMA: Schema = Schema::new(30, Input::SHAPE)
    .entities(&[Mover::SHAPE.capacity(400), Spark::SHAPE.capacity(300)]);

/// Things move, rest, come and go, and each player owns some.
struct Churn;

impl Game for Churn {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        for _ in 0..25 {
            world.spawn(&Mover::default())?;
            world.spawn(&Spark::default())?;
        }
        world.spawn_for(player, &Mover::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.each(|world, id, mover: &mut Mover| {
            let mut random = world.random(id);
            if (world.tick() + i64::from(id.to_bits() % 7)) % 60 < 45 {
                mover.pos += Vec3::new(0.1, random.between(-0.2, 0.2), 0.0);
                mover.yaw += 0.3;
            }
            mover.fuel = random.below(200) as u8;
            if world.is_server() && world.owner(id).is_none() && random.below(500) == 0 {
                world.despawn(id)?;
                world.spawn(&Mover::default())?;
            }
            Ok(())
        })?;
        world.each(|world, id, spark: &mut Spark| {
            spark.heat = world.random(id).between(-900.0, 900.0);
            Ok(())
        })
    }
}

fn together(server: &mut Server) -> Vec<(Peer, Vec<u8>)> {
    let mut packets = Vec::new();
    while let Some((peer, packet)) = server.poll_packet(&mut [0; 1200]).unwrap() {
        packets.push((peer, packet.to_vec()));
    }
    packets
}

fn apart(server: &mut Server) -> Vec<(Peer, Vec<u8>)> {
    let mut packets = Vec::new();
    for mut outgoing in server.outgoing().unwrap() {
        while let Some(packet) = outgoing.poll_packet(&mut [0; 1200]).unwrap() {
            packets.push((outgoing.peer(), packet.to_vec()));
        }
    }
    packets
}

#[test]
fn packets_are_those_that_each_client_would_get_alone() {
    let config = ServerConfig::new().players(PLAYERS).seed(1).secret_seed(1);
    let mut servers = [(); 2].map(|()| Server::new(&SCHEMA, config).unwrap());
    let mut seats: Vec<_> = (0..PLAYERS)
        .map(|number| {
            let profile = &[LinkProfile::CLEAN, LinkProfile::LOSSY][number % 2];
            let [up, down] =
                [0, 99].map(|way| Link::new(profile.clone(), way + number as u64).unwrap());
            (Client::new(&SCHEMA, ClientConfig::new()).unwrap(), up, down)
        })
        .collect();
    for now in (0..300).map(|tick| tick * SECOND / 30) {
        for ((client, up, down), peer) in seats.iter_mut().zip(0..) {
            while let Some((arrival, packet)) = down.receive(now) {
                client.receive(arrival, packet).unwrap();
            }
            client.update(now, &mut Churn).unwrap();
            while let Some(packet) = client.poll_packet(&mut [0; 1200]).unwrap() {
                up.send(now, packet);
            }
            while let Some((arrival, packet)) = up.receive(now) {
                for server in &mut servers {
                    server.receive(arrival, Peer(peer), packet).unwrap();
                }
            }
        }
        for server in &mut servers {
            server.update(now, &mut Churn).unwrap();
        }
        let packets = together(&mut servers[0]);
        assert_eq!(packets, apart(&mut servers[1]), "at {now}");
        for (peer, packet) in packets {
            seats[peer.0 as usize].2.send(now, &packet);
        }
    }
    for (client, ..) in &seats {
        assert!(client.view::<Mover>().count() > 290);
    }
}
