//! A small game that most tests share, and ways to set up and watch a match of it.

pub use foretick::sim::{LinkProfile, Match};
pub use foretick::*;

record! {
    pub struct Command {
        pub speed: f32 = real(),
        pub aim: f32 = angle().latched(),
        pub fire: bool = button(),
    }
    pub struct Ship {
        pub pos: Vec2 = vec2().position(),
        pub vel: f32 = real(),
        pub yaw: f32 = angle(),
        pub spin: Quat = quat(),
        pub shots: i32 = integer(0, 1_000_000),
        pub dash: RootMotion = root_motion(),
    }
    pub struct Rock {
        pub pos: Vec2 = vec2().position(),
        pub yaw: f32 = angle(),
        pub spin: Quat = quat(),
        pub hp: u8 = integer(0, 100).watched(),
    }
    pub struct Shot {
        pub pos: Vec2 = vec2().position(),
        pub ship: Entity = entity(),
    }
    pub struct Ball {
        pub x: f32 = real(),
    }
    pub struct Clock {
        pub ticks: i32 = integer(0, i32::MAX),
    }
    pub struct Chat {
        pub number: i32 = integer(0, 1_000_000),
        pub about: Entity = entity(),
    }
    pub struct Bang {
        pub number: i32 = integer(0, 1000),
    }
}

pub const fn schema_at(tick_rate: u32) -> Schema<'static> {
    const ENTITIES: &[Shape] = &[
        Ship::SHAPE.capacity(16),
        Rock::SHAPE.capacity(1000),
        Shot::SHAPE.capacity(64),
        Ball::SHAPE.capacity(1).predict(Predict::Everyone),
    ];
    Schema::new(tick_rate, Command::SHAPE)
        .entities(ENTITIES)
        .singletons(&[Clock::SHAPE])
        .messages(&[Chat::SHAPE])
        .effects(&[Bang::SHAPE])
}

pub const SCHEMA: Schema = schema_at(30);
pub const MS: Micros = MILLISECOND;
pub const TICK: Micros = SECOND / 30 + 1;

pub type Extra = fn(&mut World) -> Result<(), Error>;

/// Each player has a ship that moves along x and counts its shots. `extra` runs after that.
#[derive(Clone)]
pub struct Rules {
    pub extra: Extra,
    pub spawns_ships: bool,
    pub relevance: fn(&World, Player, Entity) -> f32,
    pub chats: Vec<(Player, i32)>,
    pub left: Vec<(Player, Disconnect)>,
    /// Each step's tick and whether it was a replay; the rollback hooks appear as -1 and -2.
    pub steps: Vec<(Tick, bool)>,
}

pub fn rules(extra: Extra) -> Rules {
    Rules {
        extra,
        spawns_ships: true,
        relevance: |_, _, _| 1.0,
        chats: vec![],
        left: vec![],
        steps: vec![],
    }
}

pub fn nothing(_: &mut World) -> Result<(), Error> {
    Ok(())
}

impl Game for Rules {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        self.steps.push((world.tick(), world.is_replay()));
        world.controlled(|world, _, ship: &mut Ship, command: &Command| {
            ship.pos.x += command.speed * world.dt();
            ship.shots += i32::from(command.fire);
            Ok(())
        })?;
        (self.extra)(world)
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        if self.spawns_ships {
            world.spawn_for(player, &Ship::default()).map(drop)
        } else {
            Ok(())
        }
    }

    fn on_leave(&mut self, _: &mut World, player: Player, reason: Disconnect) -> Result<(), Error> {
        self.left.push((player, reason));
        Ok(())
    }

    fn on_message(&mut self, _: &mut World, player: Player, message: Payload) -> Result<(), Error> {
        self.chats
            .extend(message.read::<Chat>().map(|chat| (player, chat.number)));
        Ok(())
    }

    fn relevance(&mut self, world: &World, player: Player, entity: Entity) -> f32 {
        (self.relevance)(world, player, entity)
    }

    fn before_rollback(&mut self, _: &mut World) -> Result<(), Error> {
        self.steps.push((-1, true));
        Ok(())
    }

    fn after_reset(&mut self, _: &mut World) -> Result<(), Error> {
        self.steps.push((-2, true));
        Ok(())
    }
}

pub type Sim = Match<Rules>;

/// Loss, duplicates and reordering at once.
pub const ROUGH: LinkProfile = LinkProfile::new(100 * MS)
    .jitter(20 * MS)
    .loss(0.1)
    .duplicates(0.05)
    .reordering(0.1);

#[derive(Clone)]
pub struct Setup {
    pub schema: Schema<'static>,
    pub server: ServerConfig,
    pub client: ClientConfig,
    pub rules: Rules,
    pub link: LinkProfile,
    pub clients: usize,
    pub seed: u64,
}

pub fn setup(link: LinkProfile, extra: Extra) -> Setup {
    Setup {
        schema: SCHEMA,
        server: ServerConfig::new(),
        client: ClientConfig::new(),
        rules: rules(extra),
        link,
        clients: 1,
        seed: 1,
    }
}

impl Setup {
    /// The match at time zero.
    pub fn build(&self) -> Sim {
        let mut sim = Match::new(
            Server::new(&self.schema, self.server).unwrap(),
            self.rules.clone(),
            self.seed,
        );
        (0..self.clients).for_each(|_| _ = self.add(&mut sim));
        sim
    }

    pub fn add(&self, sim: &mut Sim) -> usize {
        sim.join(
            Client::new(&self.schema, self.client).unwrap(),
            self.rules.clone(),
            self.link.clone(),
        )
        .unwrap()
    }

    /// The match once everyone has joined and the clocks have settled.
    pub fn start(&self) -> Sim {
        let mut sim = self.build();
        sim.run(3 * SECOND + 6 * self.link.rtt).unwrap();
        assert!((0..self.clients).all(|number| sim.client(number).player().is_some()));
        sim
    }
}

pub fn start(link: LinkProfile) -> Sim {
    setup(link, nothing).start()
}

/// Moves every rock along x at 3 m/s.
pub fn drift(world: &mut World) -> Result<(), Error> {
    world.each(|world, _, rock: &mut Rock| {
        rock.pos.x += 3.0 * world.dt();
        Ok(())
    })
}

/// Puts every rock somewhere new, which is as costly to send as can be.
pub fn scatter(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, rock: &mut Rock| {
        let mut random = world.random(id);
        rock.pos = Vec2::new(random.between(-99.0, 99.0), random.between(-99.0, 99.0));
        Ok(())
    })
}

pub trait Helpers {
    fn input(&mut self, speed: f32, fire: bool);
    fn ship_id(&self, client: usize) -> Entity;
    /// Client 0's ship: as the server has it, as predicted, and as drawn.
    fn true_ship(&self) -> Ship;
    fn predicted_ship(&self) -> Ship;
    fn drawn_ship(&self) -> Ship;
    fn shove(&mut self, change: impl FnOnce(&mut Ship));
    fn rock_at(&mut self, x: f32, y: f32) -> Entity;
    fn move_rock(&mut self, rock: Entity, change: impl FnOnce(&mut Rock));
    /// What `look` sees after each frame of client 0.
    fn film<T>(&mut self, duration: Micros, look: impl FnMut(&mut Sim) -> Option<T>) -> Vec<T>;
    fn events<T>(
        &mut self,
        client: usize,
        duration: Micros,
        pick: impl FnMut(Event) -> Option<T>,
    ) -> Vec<T>;
    /// What client 0's clock reads.
    fn client_now(&mut self) -> Micros;
    fn frame(&mut self);
    fn tap(&mut self);
}

impl Helpers for Sim {
    fn input(&mut self, speed: f32, fire: bool) {
        self.client_mut(0)
            .set_input(&Command {
                speed,
                fire,
                aim: 0.0,
            })
            .unwrap();
    }

    fn ship_id(&self, client: usize) -> Entity {
        self.client(client)
            .mine::<Ship>()
            .next()
            .expect("the client has a ship")
            .0
    }

    fn true_ship(&self) -> Ship {
        self.server.world().get(self.ship_id(0)).unwrap()
    }

    fn predicted_ship(&self) -> Ship {
        self.client(0).world().get(self.ship_id(0)).unwrap()
    }

    fn drawn_ship(&self) -> Ship {
        self.client(0).drawn(self.ship_id(0)).unwrap()
    }

    fn shove(&mut self, change: impl FnOnce(&mut Ship)) {
        let ship = self.ship_id(0);
        self.server.world_mut().modify(ship, change).unwrap();
    }

    fn rock_at(&mut self, x: f32, y: f32) -> Entity {
        self.server
            .world_mut()
            .spawn(&Rock {
                pos: Vec2::new(x, y),
                ..Rock::default()
            })
            .unwrap()
    }

    fn move_rock(&mut self, rock: Entity, change: impl FnOnce(&mut Rock)) {
        self.server.world_mut().modify(rock, change).unwrap();
    }

    fn film<T>(&mut self, duration: Micros, mut look: impl FnMut(&mut Sim) -> Option<T>) -> Vec<T> {
        let mut seen = Vec::new();
        self.run_with(duration, |sim, number| {
            seen.extend((number == 0).then(|| look(sim)).flatten())
        })
        .unwrap();
        seen
    }

    fn events<T>(
        &mut self,
        client: usize,
        duration: Micros,
        mut pick: impl FnMut(Event) -> Option<T>,
    ) -> Vec<T> {
        let mut seen = Vec::new();
        self.run_with(duration, |sim, number| {
            seen.extend(
                sim.client(number)
                    .events()
                    .filter(|_| number == client)
                    .filter_map(&mut pick),
            )
        })
        .unwrap();
        seen
    }

    fn client_now(&mut self) -> Micros {
        let now = self.now();
        self.seat(0).clock(now)
    }

    fn frame(&mut self) {
        while self.next_frame(Micros::MAX).unwrap() != Some(0) {}
    }

    /// Presses fire for one frame.
    fn tap(&mut self) {
        self.input(0.0, true);
        self.frame();
        self.input(0.0, false);
    }
}

pub fn rock_x(sim: &Sim, rock: Entity) -> Option<f32> {
    sim.client(0).drawn::<Rock>(rock).map(|rock| rock.pos.x)
}

pub fn largest_step(path: &[f32]) -> f32 {
    path.windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .fold(0.0, f32::max)
}

pub fn sorted<T>(entities: impl Iterator<Item = (Entity, T)>) -> Vec<(Entity, T)> {
    let mut all: Vec<_> = entities.collect();
    all.sort_by_key(|(id, _)| *id);
    all
}

/// Every ship, rock and shot is drawn, and simulated, exactly as the server has it.
#[track_caller]
pub fn assert_same_world(sim: &Sim, number: usize) {
    #[track_caller]
    fn same<T: Record + PartialEq + std::fmt::Debug>(sim: &Sim, number: usize) {
        let truth = sorted(sim.server.world().all::<T>().unwrap());
        let client = sim.client(number);
        for (how, theirs) in [
            ("simulated", sorted(client.world().all::<T>().unwrap())),
            ("drawn", sorted(client.view())),
        ] {
            assert_eq!(
                theirs.len(),
                truth.len(),
                "how many are {how} by client {number}"
            );
            for (theirs, truth) in theirs.iter().zip(&truth) {
                assert_eq!(theirs, truth, "{how} by client {number}");
            }
        }
    }
    same::<Ship>(sim, number);
    same::<Rock>(sim, number);
    same::<Shot>(sim, number);
}

/// Takes the packets that are on their way, so that a test can deliver them when it likes.
pub fn intercept(link: &mut sim::Link) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| link.receive(Micros::MAX).map(|(_, packet)| packet.to_vec())).collect()
}

pub fn message_in<T: AnyRecord>(event: Event) -> Option<T> {
    if let Event::Message { message, .. } = event {
        message.read()
    } else {
        None
    }
}
