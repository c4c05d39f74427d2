//! The game that made the files in `tests/stored`. It has every field type and feature.
//! Those files cannot be made again, so its schema and its rules never change.

use foretick::*;

choice! { pub enum Sort { Sword, Potion, Key } }

record! {
    pub struct Order {
        pub push: Vec2 = vec2().range(-1.0, 1.0),
        pub aim: f32 = angle().latched(),
        pub fire: bool = button(),
        pub bow: Trigger = trigger(),
        pub wheel: i32 = integer(-3, 3).summed(),
        pub look: f32 = real().summed(),
        pub pick: Entity = entity().audience(Audience::Owner),
    }
    pub struct Item {
        pub sort: Sort = choice(Sort::NAMES),
        pub count: u8 = integer(0, 99),
        pub wear: f32 = real().precision(0.01).range(0.0, 50.0),
    }
    pub struct Hero {
        pub pos: Vec2 = vec2().position().watch_precision(0.01).tolerance(0.001),
        pub facing: f32 = angle().rotation(),
        pub hp: u8 = integer(0, 100).watched(),
        pub is_drawing: bool = boolean(),
        pub name: Text<12> = text(12),
        pub flags: u32 = uint32(),
        pub gold: i64 = int64().audience(Audience::Owner),
        pub account: u64 = uint64().audience(Audience::Server),
        pub friend: Option<Player> = player(),
        pub target: Entity = entity(),
        pub dash: RootMotion = root_motion(),
        pub ammo: [u8; 3] = integer(0, 200).array(3),
        pub bag: heapless::Vec<Item, 12> = record(Item::SHAPE).list(12).watched(),
        pub hand: Option<Item> = record(Item::SHAPE).optional(),
    }
    pub struct Dart {
        pub pos: Vec2 = vec2().position(),
        pub age: u8 = integer(0, 200),
    }
    pub struct Drone {
        pub pos: Vec3 = vec3().position().blend(Blend::Hermite),
        pub turn: Quat = quat().rotation(),
        pub paint: Bytes<5> = bytes(5),
        pub lamp: f32 = real().blend(Blend::Step),
    }
    pub struct Scores {
        /// It soon reaches 32,768, where release 0.1 held a real with no range.
        pub points: f32 = real(),
        pub edge: f32 = real().range(-32_768.0, 32_768.0),
        pub ticks: i32 = integer(0, 1_000_000),
    }
    pub struct Chat {
        pub line: Text<40> = text(40),
        pub about: Entity = entity(),
        pub gifts: heapless::Vec<Item, 4> = record(Item::SHAPE).list(4),
    }
    pub struct Map {
        pub scale: f32 = real(),
        pub marks: heapless::Vec<Vec2, 6> = vec2().list(6),
        pub title: String = text(5000),
        pub tiles: Vec<u8> = bytes(20_000),
    }
    pub struct Bang {
        pub at: Vec2 = vec2(),
        pub turn: f32 = angle(),
        pub loot: Option<Item> = record(Item::SHAPE).optional(),
    }
}

pub const SCHEMA: Schema = Schema::new(30, Order::SHAPE)
    .entities(&[
        Hero::SHAPE
            .capacity(6)
            .predict(Predict::WithInputs)
            .predict_within(8.0),
        Dart::SHAPE.capacity(40).attachable().outlives_owner(),
        Drone::SHAPE.capacity(80).predict(Predict::Nobody),
    ])
    .singletons(&[Scores::SHAPE])
    .messages(&[Chat::SHAPE, Map::SHAPE])
    .effects(&[Bang::SHAPE]);

const DASHES: [Curve; 1] = [Curve::new(0.5, &[Vec3::ZERO, Vec3::new(2.0, 0.0, 0.0)])];

pub struct Rules;

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let hero = Hero {
            pos: Vec2::new(f32::from(player.0) * 5.0, 0.0),
            hp: 100,
            name: Text::new("Åsa 🎯")?,
            flags: 0xfedc_ba98,
            gold: -(1 << 40),
            account: u64::MAX - u64::from(player.0),
            friend: Some(Player(0)),
            ..Hero::default()
        };
        world.spawn_for(player, &hero).map(drop)
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        match message.read::<Map>() {
            Some(map) => world.send(To::Player(player), &map),
            None => message
                .read::<Chat>()
                .map_or(Ok(()), |chat| world.send(To::All, &chat)),
        }
    }

    fn relevance(&mut self, world: &World, _: Player, entity: Entity) -> f32 {
        world.get::<Drone>(entity).map_or(1.0, |drone| drone.lamp)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(steer)?;
        world.each(fly)?;
        world.each(|world, id, drone: &mut Drone| {
            drone.pos.z += world.random(id).between(-0.1, 0.2);
            drone.turn = Quat::from_axis_angle(Vec3::new(0.0, 0.6, 0.8), drone.pos.z);
            Ok(())
        })?;
        world.each(|_, _, scores: &mut Scores| {
            scores.points += 300.5;
            scores.edge -= 400.0;
            scores.ticks += 1;
            Ok(())
        })
    }
}

fn steer(world: &mut World, id: Entity, hero: &mut Hero, order: &Order) -> Result<(), Error> {
    let player = world.owner(id).ok_or(Error::Game("a hero has an owner"))?;
    let dash = hero.dash.advance(&DASHES, world.dt());
    hero.pos += order.push * 4.0 * world.dt() + Vec2::new(dash.x, dash.y);
    hero.facing += order.look;
    hero.is_drawing = order.bow.held;
    hero.ammo[1] = hero.ammo[1].saturating_add_signed(order.wheel as i8);
    if order.bow.released {
        hero.dash = RootMotion::start(0, order.aim, 1.0);
        hero.hand = (hero.bag.len() > 1).then(|| hero.bag.remove(0));
    }
    if !order.fire {
        return Ok(());
    }
    let item = Item {
        sort: Sort::Potion,
        count: hero.ammo[0] % 99,
        wear: 1.25,
    };
    hero.ammo[0] += 1;
    _ = hero.bag.push(item);
    let dart = world.spawn_for(
        player,
        &Dart {
            pos: hero.pos,
            age: 0,
        },
    )?;
    world.effect(
        dart,
        &Bang {
            at: hero.pos,
            turn: order.aim,
            loot: hero.hand,
        },
    )?;
    if world.is_server() {
        hero.target = order.pick;
        hero.hp -= 1;
        let seen = world
            .rewind(player)?
            .all::<Drone>()?
            .map(|(_, drone)| drone.pos.z)
            .fold(0.0, f32::max);
        hero.gold += (seen * 1000.0) as i64;
    }
    Ok(())
}

fn fly(world: &mut World, id: Entity, dart: &mut Dart) -> Result<(), Error> {
    dart.age += 1;
    dart.pos.y += 0.1;
    let first_hero = world.all::<Hero>()?.next().filter(|_| world.is_server());
    match (dart.age, first_hero) {
        (10, Some((hero, _))) => world.attach(id, hero),
        (20, Some(_)) => world.teleport(id),
        (30, Some(_)) => world.detach(id),
        (35, Some(_)) => world.set_owner(id, None),
        (40.., _) => world.despawn(id),
        _ => Ok(()),
    }
}
