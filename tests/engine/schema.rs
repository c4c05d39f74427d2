use foretick::field::*;

use crate::game::*;

fn problem(fields: &[Field]) -> String {
    let entities = [Shape::new("Thing", fields)];
    let schema = Schema::new(30, Command::SHAPE).entities(&entities);
    let error = Server::new(&schema, ServerConfig::new())
        .err()
        .expect("the server refuses it");
    assert_eq!(Client::new(&schema, ClientConfig::new()).err(), Some(error));
    error.to_string()
}

#[test]
fn a_schema_that_cannot_work_says_why() {
    let cases = [
        (
            real().range(-1e6, 1e6).precision(0.001),
            "Thing.x has a range that its precision cannot hold",
        ),
        (
            real().range(f32::NAN, 1.0),
            "Thing.x has a range that its precision cannot hold",
        ),
        (real().range(2.0, 1.0), "maximum is at least one step above"),
        (real().precision(0.0), "precision that is a positive number"),
        (integer(5, 1), "minimum above its maximum"),
        (integer(0, 9).precision(0.5), "only reals"),
        (boolean().blend(Blend::Linear), "blend that does not suit"),
        (button(), "only the input can have"),
        (choice(&[]), "no names"),
        (real().array(0), "no elements"),
        (real().position(), "2D or 3D vector"),
        (real().watch_precision(1e-9), "watch precision"),
        (
            vec3().array(1100),
            "Thing can take 15264 bytes, but packets of this size have room for 13824; give it fewer fields or narrower ranges, or raise the packet limit",
        ),
        (text(usize::MAX), "which only a message's own field can"),
        (quat().array(usize::MAX), "more than 16,000 values"),
        (real().list(0), "list with no room"),
        (real().optional().optional(), "optional twice over"),
        (
            real().list(2).optional().list(2).optional().list(2),
            "more than four arrays, lists and optionals",
        ),
        (
            vec2().position().optional(),
            "cannot be in a record, a list or an optional",
        ),
        (record(Command::SHAPE), "Thing.x.aim is latched"),
    ];
    for (field, expected) in cases {
        let text = problem(&[field.named("x")]);
        assert!(text.contains(expected), "{text}");
    }
    assert!(
        problem(&[real().named("max_hp"), real().named("maxHp")])
            .contains("Thing.maxHp is a repeated name")
    );
    assert!(problem(&[real()]).contains("needs a name"));
    let twice = Schema::new(30, Command::SHAPE)
        .entities(&[Ship::SHAPE])
        .messages(&[Ship::SHAPE]);
    assert!(
        twice
            .check()
            .unwrap_err()
            .to_string()
            .starts_with("schema: Ship is a repeated name")
    );
    assert_eq!(
        schema_at(0).check().unwrap_err().to_string(),
        "the tick rate must be from 1 to 240"
    );
}

#[test]
fn the_hash_covers_what_both_sides_depend_on_and_no_more() {
    let hash = |name, field: Field| {
        Schema::new(30, Command::SHAPE)
            .entities(&[Shape::new(name, &[field])])
            .hash()
            .unwrap()
    };
    let plain = hash("BigRock", real().named("max_hp"));
    assert_eq!(
        plain,
        hash(
            "big_rock",
            real()
                .named("maxHp")
                .blend(Blend::Hermite)
                .tolerance(1.0)
                .watched()
        )
    );
    for other in [
        real().precision(0.5),
        real().range(0.0, 1.0),
        real().watch_precision(0.1),
        real().audience(Audience::Owner),
        angle(),
    ] {
        assert_ne!(plain, hash("BigRock", other.named("max_hp")));
    }
}

choice! { enum Team { Red, Green, Blue } }
record! {
    struct Everything {
        on: bool = boolean(),
        small: i8 = integer(-5, 5),
        wide: i32 = integer(i32::MIN, i32::MAX),
        fixed: u8 = integer(7, 7),
        team: Team = choice(Team::NAMES),
        metres: f32 = real().precision(0.01).blend(Blend::Hermite),
        flat: Vec2 = vec2().range(-1.0, 1.0).blend(Blend::Step),
        place: Vec3 = vec3(),
        yaw: f32 = angle().precision(0.1),
        spin: Quat = quat(),
        friend: Entity = entity(),
        grid: [[u8; 2]; 2] = integer(0, 255).array(2).array(2),
        name: Text<7> = text(7),
        blob: Bytes<5> = bytes(5),
    }
}

fn anything(random: &mut Random) -> Everything {
    let mut real = |limit: f32| random.between(-limit, limit);
    let (metres, flat, place) = (
        real(2e4),
        Vec2::new(real(1.0), real(1.0)),
        Vec3::new(real(3e4), real(1.0), real(1e-3)),
    );
    let (yaw, spin) = (
        real(50.0),
        Quat::new(real(2.0), real(2.0), real(2.0), real(2.0)),
    );
    let bits = random.next_u64();
    let bytes = bits.to_le_bytes();
    Everything {
        on: bits & 1 == 0,
        small: random.below(11) as i8 - 5,
        wide: [i32::MIN, i32::MAX, bits as i32][random.below(3) as usize],
        fixed: 7,
        team: [Team::Red, Team::Green, Team::Blue][random.below(3) as usize],
        friend: Entity::from_bits((bits >> 32) as u32),
        grid: [[bytes[0], bytes[1]], [bytes[2], bytes[3]]],
        name: Text::new(["", "Zoë", "日本", "seventh"][random.below(4) as usize]).unwrap(),
        blob: Bytes::new(&bytes[..random.below(6) as usize]).unwrap(),
        metres,
        flat,
        place,
        yaw,
        spin,
    }
}

#[test]
fn every_field_type_arrives_exactly() {
    const SCHEMA: Schema =
        Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Everything::SHAPE]);
    let mut sim = Setup {
        schema: SCHEMA,
        ..setup(ROUGH, nothing)
    }
    .start();
    let mut random = Random::new(1);
    let owners = [Some(Player(0)), None, None, None, None, None, None, None];
    let things = owners.map(|owner| {
        let thing = sim
            .server
            .world_mut()
            .spawn(&anything(&mut random))
            .unwrap();
        sim.server
            .world_mut()
            .set_owner(thing, owner)
            .map(|()| thing)
            .unwrap()
    });
    for _ in 0..10 {
        let mut last = Everything::default();
        sim.run_with(SECOND, |sim, _| {
            last = anything(&mut random);
            sim.server.world_mut().set(things[0], &last).unwrap();
            sim.server
                .world_mut()
                .set(things[1 + random.below(7) as usize], &anything(&mut random))
                .unwrap();
        })
        .unwrap();
        sim.run(5 * SECOND).unwrap();
        let kept: Everything = sim.server.world().get(things[0]).unwrap();
        assert_eq!(
            (kept.wide, kept.name, kept.blob, kept.grid, kept.team),
            (last.wide, last.name, last.blob, last.grid, last.team)
        );
        assert!(
            (kept.metres - last.metres).abs() < 0.008
                && kept.spin.dot(last.spin.normalized()) > 0.999
        );
        let truth = sorted(sim.server.world().all::<Everything>().unwrap());
        assert_eq!(sorted(sim.client(0).world().all().unwrap()), truth);
        assert_eq!(sorted(sim.client(0).view()), truth);
    }
    assert_eq!(
        Text::<3>::new("Zoë"),
        Err(Error::TooLong {
            bytes: 4,
            capacity: 3
        })
    );
}

#[test]
fn watchers_get_the_coarser_precision_and_owners_the_fine_one() {
    record! { struct Fine { x: f32 = real().watch_precision(0.3), yaw: f32 = angle().watch_precision(0.1) } }
    const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Fine::SHAPE]);
    let mut sim = Setup {
        schema: SCHEMA,
        clients: 2,
        ..setup(ROUGH, nothing)
    }
    .start();
    let owner = sim.client(0).player().unwrap();
    let id = sim
        .server
        .world_mut()
        .spawn_for(owner, &Fine::default())
        .unwrap();
    sim.run(SECOND).unwrap();
    sim.server
        .world_mut()
        .set(
            id,
            &Fine {
                x: -1.1875,
                yaw: 3.13,
            },
        )
        .unwrap();
    sim.run(3 * SECOND).unwrap();
    assert_eq!(
        sim.client(0).drawn::<Fine>(id),
        sim.server.world().get(id).ok()
    );
    assert_eq!(
        sim.client(1).drawn::<Fine>(id),
        Some(Fine {
            x: -1.25,
            yaw: -std::f32::consts::PI
        })
    );
}
