//! Saves and recordings under a later schema.

use crate::game::*;

mod old {
    use foretick::*;
    choice! { pub enum Gun { Pistol, Rifle, Bow } }
    record! {
        pub struct Input { pub go: f32 = real().range(-1.0, 1.0) }
        pub struct Item { pub count: u8 = integer(0, 9) }
        pub struct Ghost {}
        pub struct Hero {
            pub pos: Vec2 = vec2().precision(0.01),
            pub max_hp: i32 = integer(0, 500),
            pub mana: u8 = integer(0, 9),
            pub gun: Gun = choice(Gun::NAMES),
            pub name: Text<8> = text(8),
            pub bag: heapless::Vec<Item, 3> = record(Item::SHAPE).list(3),
            pub pet: Entity = entity(),
            pub haunt: Entity = entity(),
        }
        pub struct Pet { pub age: u8 = integer(0, 9) }
        pub struct Say { pub title: String = text(5000), pub body: String = text(5000) }
    }
    pub const SCHEMA: Schema = Schema::new(30, Input::SHAPE)
        .entities(&[
            Ghost::SHAPE.capacity(2),
            Hero::SHAPE.capacity(2),
            Pet::SHAPE.capacity(2),
        ])
        .messages(&[Say::SHAPE]);
}

choice! { enum Gun { Laser, Rifle, Pistol } }
record! {
    struct Input { jump: bool = button(), go: f32 = real().range(-2.0, 2.0) }
    struct Item { worn: bool = boolean().default(1.0), count: f32 = real() }
    struct Hero {
        shield: u8 = integer(0, 99).default(25.0),
        maxhp: i32 = integer(0, 100),
        pos: Vec2 = vec2().precision(0.5),
        gun: Gun = choice(Gun::NAMES),
        name: Text<6> = text(6),
        bag: heapless::Vec<Item, 2> = record(Item::SHAPE).list(2),
        pet: Entity = entity(),
        haunt: Entity = entity(),
    }
    struct Weather { wind: Vec2 = vec2().default_axes([1.0, 2.0, 0.0]) }
    struct Say { body: String = text(9000), title: Text<8> = text(8) }
}
const LATER: Schema = Schema::new(30, Input::SHAPE)
    .entities(&[old::Pet::SHAPE.capacity(9), Hero::SHAPE.capacity(2)])
    .singletons(&[Weather::SHAPE])
    .messages(&[Say::SHAPE]);

fn old_server(change: impl FnOnce(&mut old::Hero)) -> Server<'static> {
    let mut server = Server::recorded(&old::SCHEMA, ServerConfig::new()).unwrap();
    let world = server.world_mut();
    let mut hero = old::Hero {
        pos: Vec2::new(1.4, -3.1),
        max_hp: 300,
        mana: 3,
        gun: old::Gun::Pistol,
        name: Text::new("Zo\u{eb}").unwrap(),
        bag: [old::Item { count: 4 }].into(),
        pet: world.spawn(&old::Pet { age: 6 }).unwrap(),
        haunt: world.spawn(&old::Ghost {}).unwrap(),
    };
    change(&mut hero);
    world.spawn(&hero).unwrap();
    server
}

fn converted(pet: Entity) -> Hero {
    Hero {
        shield: 25,
        maxhp: 100,
        pos: Vec2::new(1.5, -3.0),
        gun: Gun::Pistol,
        name: Text::new("Zo\u{eb}").unwrap(),
        bag: [Item {
            worn: true,
            count: 4.0,
        }]
        .into(),
        pet,
        haunt: Entity::NONE,
    }
}

fn say() -> old::Say {
    old::Say {
        title: "hello".into(),
        body: "world".into(),
    }
}

#[test]
fn a_save_opens_under_a_later_schema() {
    let save = old_server(|_| {}).save(&old::SCHEMA).unwrap();
    let server = Server::restore(&LATER, &save, ServerConfig::new()).unwrap();
    let world = server.world();
    let (_, hero) = world.all::<Hero>().unwrap().next().unwrap();
    assert_eq!(world.get::<old::Pet>(hero.pet).unwrap().age, 6);
    assert_eq!(hero, converted(hero.pet));
    assert_eq!(
        world.all::<Weather>().unwrap().next().unwrap().1.wind,
        Vec2::new(1.0, 2.0)
    );
}

#[test]
fn a_recording_plays_under_a_later_schema() {
    let mut server = old_server(|_| {});
    let bot = server.add_bot().unwrap();
    server.set_bot_input(bot, &old::Input { go: 1.0 }).unwrap();
    for tick in 0..400 {
        if tick == 200 {
            server.world_mut().send(To::All, &say()).unwrap();
        }
        server.run_tick(&mut nothing).unwrap();
    }
    server.close().unwrap();
    let mut file = Vec::new();
    server
        .write_recording(|bytes| std::io::Write::write_all(&mut file, bytes))
        .unwrap();
    let recording = Recording::new(file).unwrap();
    let mut playback = Playback::new(&LATER, recording.clone()).unwrap();
    playback.seek(6 * SECOND).unwrap();
    let mut said = Vec::new();
    for _ in 0..60 {
        playback.advance(TICK).unwrap();
        said.extend(playback.client().events().filter_map(message_in::<Say>));
    }
    assert_eq!(
        said,
        [Say {
            body: "world".into(),
            title: Text::new("hello").unwrap()
        }]
    );
    let client = playback.client();
    let (pet, _) = client.view::<old::Pet>().next().unwrap();
    assert_eq!(client.view::<Hero>().next().unwrap().1, converted(pet));
    assert_eq!(
        client.view::<Weather>().next().unwrap().1,
        Weather::default()
    );
    assert_eq!(
        playback.input(bot),
        Some(Input {
            jump: false,
            go: 1.0
        })
    );
    assert_eq!(rerun(&LATER, recording, &mut nothing), Ok(None));
}

#[test]
fn the_changes_are_listed() {
    let changes: Vec<_> = LATER
        .changes_since(&old::SCHEMA)
        .unwrap()
        .iter()
        .map(Change::to_string)
        .collect();
    assert_eq!(
        changes.join(", "),
        "removed Ghost, removed Hero.mana, added Hero.shield, converted Hero.maxhp, converted Hero.pos, \
         converted Hero.gun, converted Hero.name, converted Hero.bag, added Hero.bag.worn, converted Hero.bag.count, \
         converted Pet, converted Say.body, converted Say.title, added input.jump, converted input.go, added Weather"
    );
    assert_eq!(LATER.changes_since(&LATER), Ok(vec![]));
}

#[test]
fn what_cannot_be_converted_is_an_error_that_names_the_field() {
    let refusal = |schema: &Schema, change: fn(&mut old::Hero)| {
        let save = old_server(change).save(&old::SCHEMA).unwrap();
        Server::restore(schema, &save, ServerConfig::new())
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal(&LATER, |hero| hero.gun = old::Gun::Bow).contains("Hero.gun lacks a choice"));
    assert!(
        refusal(&LATER, |hero| hero.name = Text::new("1234567").unwrap())
            .contains("Hero.name is too short")
    );
    assert!(
        refusal(&LATER, |hero| hero.bag.resize_default(3).unwrap())
            .contains("Hero.bag is too short")
    );
    const FLAT: Shape = Shape::new("Hero", &[field::real().named("pos")]);
    assert!(
        refusal(&Schema::new(30, Input::SHAPE).entities(&[FLAT]), |_| {})
            .contains("Hero.pos was stored as another type")
    );
    assert!(
        refusal(
            &Schema::new(60, Input::SHAPE).entities(&[Hero::SHAPE]),
            |_| {}
        )
        .contains("tick rate")
    );
}

#[test]
fn a_default_that_its_field_cannot_hold_is_refused() {
    for field in [
        field::integer(0, 9).default(10.0),
        field::integer(0, 9).default(0.5),
        field::text(4).default(1.0),
    ] {
        let fields = [field.named("hp")];
        let error = Schema::new(30, Input::SHAPE)
            .entities(&[Shape::new("Ship", &fields)])
            .check()
            .unwrap_err();
        assert!(
            error.to_string().contains("Ship.hp") && error.to_string().contains("default"),
            "{error}"
        );
    }
}
