//! Hidden means that nothing of it is sent.

use std::collections::HashMap;

use foretick::sim::Link;

use crate::game::*;

record! {
    struct Thing {
        pos: Vec2 = vec2().position(),
        /// Decides the relevance, for every player but its owner.
        is_cloaked: bool = boolean(),
        shown: i32 = integer(0, 9999),
        for_owner: i32 = integer(0, 9999).audience(Audience::Owner),
        for_server: i32 = integer(0, 9999).audience(Audience::Server),
    }
}
const THINGS: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[Thing::SHAPE.capacity(400).attachable()])
    .effects(&[Bang::SHAPE]);
const WATCHER: Player = Player(0);

/// A random game. Its `plot` decides all that happens, and its `secrets` every value that the watcher may not see.
struct Intrigue {
    plot: Random,
    secrets: Random,
    interval: Tick,
    /// For each entity: what the watcher may know of it, were it in view.
    public: HashMap<Entity, (Vec2, i32)>,
}

fn is_hidden(world: &World, entity: Entity) -> bool {
    let mut chain = std::iter::successors(Some(entity), |&it| world.parent(it));
    chain.any(|it| world.owner(it) != Some(WATCHER) && world.get::<Thing>(it).unwrap().is_cloaked)
}

impl Intrigue {
    /// Who exists, is cloaked, and rides on whom. It changes just after a snapshot, so that the next one's verdicts
    /// hold for all effects until then.
    fn twist(&mut self, world: &mut World) -> Result<(), Error> {
        let plot = &mut self.plot;
        let players: Vec<_> = world.players().collect();
        for _ in 0..plot.below(3) {
            let thing = Thing {
                is_cloaked: plot.below(2) == 0,
                ..Thing::default()
            };
            let id = world.spawn(&thing)?;
            world.set_owner(id, players.get(plot.below(5) as usize).copied())?;
        }
        let all: Vec<_> = world.all::<Thing>()?.map(|(id, _)| id).collect();
        for &id in &all {
            let other = all[plot.below(all.len() as u32) as usize];
            match plot.below(40) {
                0..=3 => world.modify(id, |it: &mut Thing| it.is_cloaked ^= true)?,
                // A circle is refused.
                4..=6 => _ = world.attach(id, other),
                7..=9 => world.detach(id)?,
                10 => _ = world.reveal(WATCHER, id, true),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Game for Intrigue {
    fn relevance(&mut self, world: &World, player: Player, entity: Entity) -> f32 {
        Cloaks.relevance(world, player, entity)
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.set_focus(player, Some(Vec3::ZERO))
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        if !world.is_server() || world.players().count() < 2 {
            return Ok(());
        }
        if (world.tick() - 1) % self.interval == 0 {
            self.twist(world)?;
        }
        let all: Vec<_> = world.all::<Thing>()?.map(|(id, _)| id).collect();
        for &id in &all {
            let draw = |random: &mut Random| {
                (
                    Vec2::new(random.between(-25.0, 25.0), random.between(-25.0, 25.0)),
                    random.below(1000) as i32,
                )
            };
            let fresh = draw(&mut self.plot);
            let public = self.public.entry(id).or_insert(fresh);
            if self.plot.below(8) == 0 {
                *public = fresh;
            }
            let (secret, for_server) = (draw(&mut self.secrets), self.secrets.below(9999) as i32);
            let is_hidden = is_hidden(world, id);
            let (pos, shown) = if is_hidden { secret } else { *public };
            let for_owner = if world.owner(id) == Some(WATCHER) {
                shown
            } else {
                secret.1
            };
            world.modify(id, |it: &mut Thing| {
                *it = Thing {
                    pos,
                    shown,
                    for_owner,
                    for_server,
                    ..*it
                }
            })?;

            let has_effect = self.plot.below(4) == 0;
            if has_effect {
                world.effect(id, &Bang { number: shown })?;
            }
            // A parent that dies would leave its children in view, where it was.
            let dies = has_effect && self.plot.below(6) == 0;
            if dies && all.iter().all(|&other| world.parent(other) != Some(id)) {
                world.despawn(id)?;
            }
        }
        Ok(())
    }
}

/// The packets to the watcher, and how many effects they heard.
fn packets(plot: u64, secrets: u64) -> (Vec<Vec<u8>>, usize) {
    let mut random = Random::new(plot);
    let interval = 1 + random.below(3) as u8;
    let config = ServerConfig::new()
        .seed(0)
        .send_interval(interval)
        .radius([20.0, f32::INFINITY][random.below(2) as usize])
        .view([12, 400][random.below(2) as usize])
        .budget([150, 9600][random.below(2) as usize]);
    let mut server = Server::new(&THINGS, config).unwrap();
    let mut game = Intrigue {
        plot: random,
        secrets: Random::new(secrets),
        interval: interval.into(),
        public: HashMap::new(),
    };
    let mut client = Client::new(&THINGS, ClientConfig::new()).unwrap();
    let mut down = Link::new(LinkProfile::LOSSY, plot).unwrap();
    let (mut sent, mut effects, mut buffer) = (Vec::new(), 0, [0; DEFAULT_PACKET_LIMIT]);
    for frame in 0..300 {
        let now = frame * TICK;
        if frame == 20 {
            server.add_bot().unwrap();
        }
        server.update(now, &mut game).unwrap();
        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
            sent.push(packet.to_vec());
            down.send(now, packet);
        }
        while let Some((arrival, packet)) = down.receive(now) {
            client.receive(arrival, packet).unwrap();
        }
        client.update(now, &mut nothing).unwrap();
        effects += client
            .events()
            .filter(|event| matches!(event, Event::Effect { .. }))
            .count();
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            server.receive(now, Peer(0), packet).unwrap();
        }
    }
    (sent, effects)
}

#[test]
fn a_clients_bytes_are_the_same_whatever_the_values_that_it_may_not_see() {
    for plot in 0..60 {
        let [(first, effects), (second, _)] = [1, 2].map(|secrets| packets(plot, secrets));
        assert!(effects > 20, "plot {plot} shows {effects} effects");
        assert_eq!(
            first.iter().zip(&second).position(|(a, b)| a != b),
            None,
            "plot {plot}"
        );
        assert_eq!(first.len(), second.len());
    }
}

#[test]
fn what_a_player_owns_is_hidden_with_its_parent_and_comes_back_with_it() {
    let mut sim = Match::new(
        Server::new(&THINGS, ServerConfig::new().radius(50.0)).unwrap(),
        Cloaks,
        1,
    );
    sim.join(
        Client::new(&THINGS, ClientConfig::new()).unwrap(),
        Cloaks,
        LinkProfile::LOSSY,
    )
    .unwrap();
    sim.run(2 * SECOND).unwrap();
    let world = sim.server.world_mut();
    let spy = world
        .spawn(&Thing {
            pos: Vec2::new(500.0, 0.0),
            ..Thing::default()
        })
        .unwrap();
    let dart = world.spawn_for(WATCHER, &Thing::default()).unwrap();
    world.attach(dart, spy).unwrap();
    for is_cloaked in [false, true, false] {
        sim.server
            .world_mut()
            .modify(spy, |it: &mut Thing| it.is_cloaked = is_cloaked)
            .unwrap();
        sim.run(SECOND).unwrap();
        let seen: Vec<_> = sorted(sim.client(0).view::<Thing>())
            .iter()
            .map(|it| it.0)
            .collect();
        assert_eq!(seen, if is_cloaked { vec![] } else { vec![spy, dart] });
    }
}

struct Cloaks;

impl Game for Cloaks {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn relevance(&mut self, world: &World, _: Player, entity: Entity) -> f32 {
        f32::from(!world.get::<Thing>(entity).unwrap().is_cloaked)
    }
}

#[test]
fn effects_that_nobody_sees_do_not_crowd_out_one_that_is_seen() {
    let stamp: Extra = |world| {
        if !world.is_server() {
            return Ok(());
        }
        world.each(|world, id, rock: &mut Rock| {
            (0..3).try_for_each(|_| {
                if rock.hp == 0 {
                    world.effect(id, &Bang { number: 0 })
                } else {
                    Ok(())
                }
            })?;
            if rock.hp == 1 {
                world.effect(id, &Bang { number: 1 })
            } else {
                Ok(())
            }
        })
    };
    let far = ServerConfig::new().radius(50.0);
    for (server, x) in [(far, 1000.0), (far.effect_queue(16), 1000.0), (far, 5.0)] {
        let mut setup = Setup {
            server,
            ..setup(LinkProfile::CLEAN, stamp)
        };
        setup.rules.relevance =
            |world, _, id| world.get::<Rock>(id).map_or(1.0, |rock| rock.hp.into());
        let mut sim = setup.start();
        (0..900).for_each(|_| _ = sim.rock_at(x, 0.0));
        sim.server
            .world_mut()
            .spawn(&Rock {
                hp: 1,
                ..Rock::default()
            })
            .unwrap();
        sim.run(SECOND).unwrap();
        let heard = sim.events(0, 2 * SECOND, |event| match event {
            Event::Effect { effect, .. } => effect.read::<Bang>(),
            _ => None,
        });
        assert!(
            (59..=61).contains(&heard.len()) && heard.iter().all(|bang| bang.number == 1),
            "{heard:?}"
        );
    }
}
