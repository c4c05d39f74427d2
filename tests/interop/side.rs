// One game on the released API. `main.rs` compiles it twice, with each build as `engine`.

use engine::secure::{Key, SecureConfig, Token, TokenConfig, entropy, unix_time};
use engine::udp::{ClientSocket, ServerSocket};
use engine::*;

use crate::{Build, Guest, Host, Seen, Truth};

record! {
    struct Order { run: i8 = integer(-1, 1), aim: f32 = real().latched(), fire: bool = button() }
    struct Hero {
        pos: Vec2 = vec2().position(),
        shots: i32 = integer(0, 9999),
        hits: i32 = integer(0, 9999).audience(Audience::Owner),
    }
    struct Shot { pos: Vec2 = vec2().position(), by: Entity = entity() }
    struct Target { x: f32 = real() }
    struct Drone { pos: Vec3 = vec3().watch_precision(0.01), turn: Quat = quat(), name: Text<8> = text(8) }
    struct Chat { number: i32 = integer(0, 9999), line: Text<40> = text(40) }
    struct Bang { shot: i32 = integer(0, 9999) }
}
const SCHEMA: Schema = Schema::new(30, Order::SHAPE)
    .entities(&[Hero::SHAPE, Shot::SHAPE, Target::SHAPE, Drone::SHAPE])
    .messages(&[Chat::SHAPE])
    .effects(&[Bang::SHAPE]);

/// So many that a snapshot with whole values takes several packets.
const DRONES: usize = 150;

#[derive(Default)]
struct Rules {
    is_resting: bool,
    heard: Vec<i32>,
}

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Hero::default()).map(drop)
    }

    fn on_message(&mut self, world: &mut World, player: Player, message: Payload) -> Result<(), Error> {
        let chat: Chat = message.read().unwrap();
        self.heard.push(chat.number);
        world.send(To::Player(player), &chat)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, hero: &mut Hero, order: &Order| {
            let player = world.owner(id).unwrap();
            hero.pos.x += f32::from(order.run) * 5.0 * world.dt();
            if order.fire {
                hero.shots += 1;
                world.spawn_for(player, &Shot { pos: hero.pos, by: id })?;
                world.effect(id, &Bang { shot: hero.shots })?;
                let is_hit = |(_, target): (Entity, Target)| (target.x - order.aim).abs() < 0.1;
                hero.hits += i32::from(world.rewind(player)?.all()?.any(is_hit));
            }
            Ok(())
        })?;
        world.each(|world, id, shot: &mut Shot| {
            shot.pos.y += 1.0;
            if shot.pos.y > 20.0 { world.despawn(id) } else { Ok(()) }
        })?;
        if self.is_resting {
            return Ok(());
        }
        world.each(|world, _, target: &mut Target| {
            target.x += 6.0 * world.dt();
            Ok(())
        })?;
        world.each(|world, id, drone: &mut Drone| {
            drone.pos.y += world.random(id).between(-0.1, 0.2);
            drone.turn = Quat::from_axis_angle(Vec3::new(0.0, 0.6, 0.8), drone.pos.y);
            Ok(())
        })
    }
}

/// The fields that every client is sent at full precision.
fn describe(
    heroes: impl Iterator<Item = (Entity, Hero)>,
    drones: impl Iterator<Item = (Entity, Drone)>,
) -> Vec<String> {
    let heroes = heroes.map(|(id, hero)| format!("{id} {:?} {}", hero.pos, hero.shots));
    let mut lines: Vec<_> =
        heroes.chain(drones.map(|(id, it)| format!("{id} {:?} {}", it.turn, it.name))).collect();
    lines.sort();
    lines
}

struct Serving {
    server: Server<'static>,
    rules: Rules,
    socket: Option<ServerSocket>,
}

impl Host for Serving {
    fn receive(&mut self, now: i64, peer: usize, packet: &[u8]) {
        self.server.receive(now, Peer(peer as u64), packet).unwrap();
    }

    fn update(&mut self, now: i64, send: &mut dyn FnMut(usize, &[u8])) {
        if let Some(socket) = &mut self.socket {
            socket.wait(&mut self.server, 0).unwrap();
            self.server.update(socket.now(), &mut self.rules).unwrap();
            return socket.flush(&mut self.server).unwrap();
        }
        self.server.update(now, &mut self.rules).unwrap();
        while let Some((peer, packet)) = self.server.poll_packet(&mut [0; DEFAULT_PACKET_LIMIT]).unwrap() {
            send(peer.0 as usize, packet);
        }
    }

    fn listen(&mut self, key: &str) -> Vec<u8> {
        let key = Key::parse(key).unwrap();
        let socket = ServerSocket::bind_secure("127.0.0.1:0", &SecureConfig::new(key, &[])).unwrap();
        let servers = [self.socket.insert(socket).own_addr().unwrap()];
        let token = Token::new(&key, &TokenConfig::new(7, &servers), unix_time(), entropy().unwrap());
        token.unwrap().as_bytes().to_vec()
    }

    fn rest(&mut self) {
        self.rules.is_resting = true;
    }

    fn kick(&mut self, peer: usize) {
        self.server.kick(self.server.player(Peer(peer as u64)).unwrap()).unwrap();
    }

    fn truth(&self) -> Truth {
        let world = self.server.world();
        Truth {
            world: describe(world.all().unwrap(), world.all().unwrap()),
            shots: world.all::<Hero>().unwrap().map(|(_, hero)| hero.shots).sum(),
            hits: world.all::<Hero>().unwrap().map(|(_, hero)| hero.hits).sum(),
            heard: self.rules.heard.clone(),
            malformed: self.server.stats().drops.malformed,
        }
    }
}

struct Playing {
    client: Client<'static>,
    socket: Option<ClientSocket>,
    seen: Seen,
}

impl Guest for Playing {
    fn receive(&mut self, now: i64, packet: &[u8]) {
        self.client.receive(now, packet).unwrap();
    }

    fn act(&mut self, run: i8, fire: bool) {
        let aim = self.client.view::<Target>().next().map_or(0.0, |(_, target)| target.x);
        self.client.set_input(&Order { run, aim, fire }).unwrap();
    }

    fn say(&mut self, number: i32) {
        self.client
            .send(&Chat { number, line: Text::new("a line of chat, of the usual length").unwrap() })
            .unwrap();
    }

    fn update(&mut self, now: i64, send: &mut dyn FnMut(&[u8])) {
        match &mut self.socket {
            Some(socket) => socket.update(&mut self.client, &mut Rules::default()).unwrap(),
            None => self.client.update(now, &mut Rules::default()).unwrap(),
        }
        while let Some(packet) = self.client.poll_packet(&mut [0; DEFAULT_PACKET_LIMIT]).unwrap() {
            send(packet);
        }
        for event in self.client.events() {
            match event {
                Event::Message { message, .. } => {
                    self.seen.echoes.push(message.read::<Chat>().unwrap().number)
                }
                Event::Effect { .. } => self.seen.bangs += 1,
                Event::EffectCancelled { .. } => self.seen.bangs -= 1,
                Event::Confirmed { .. } => self.seen.confirmed_spawns += 1,
                Event::Disconnected(reason) => self.seen.ending = Some(format!("{reason:?}")),
                _ => {}
            }
        }
    }

    fn connect(&mut self, token: &[u8]) {
        let socket = ClientSocket::connect_secure(&Token::from_bytes(token).unwrap()).unwrap();
        self.socket = Some(socket.behind(sim::LinkProfile::LOSSY, 1).unwrap());
    }

    fn seen(&self) -> Seen {
        let world = describe(self.client.view(), self.client.view());
        Seen { world, malformed: self.client.stats().drops.malformed, ..self.seen.clone() }
    }
}

pub const BUILD: Build = Build {
    host: || {
        let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
        server.world_mut().spawn(&Target::default()).unwrap();
        for number in 0..DRONES {
            let name = Text::new(&format!("no. {number}")).unwrap();
            server.world_mut().spawn(&Drone { name, ..Drone::default() }).unwrap();
        }
        Box::new(Serving { server, rules: Rules::default(), socket: None })
    },
    guest: |is_small| {
        let small = ClientConfig::new().history(11).prediction(12).message_queue(16).packet_limit(600);
        let client = Client::new(&SCHEMA, if is_small { small } else { ClientConfig::new() }).unwrap();
        Box::new(Playing { client, socket: None, seen: Seen::default() })
    },
};
