//! A real with no range holds any finite value, but for what a client sends.

use crate::game::*;

record! {
    struct Meter {
        plain: f32 = real(),
        coarse: f32 = real().watch_precision(0.01),
        decimal: f32 = real().precision(0.01),
        fine: f32 = real().precision(1e-12).blend(Blend::Step),
        curved: f32 = real().blend(Blend::Hermite),
        ranged: f32 = real().range(-32_768.0, 32_768.0),
    }
    struct Score { points: f32 = real() }
}
const METERS: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[Meter::SHAPE])
    .messages(&[Score::SHAPE]);

fn meter(value: f32) -> Meter {
    Meter {
        plain: value,
        coarse: value,
        decimal: value,
        fine: value,
        curved: value,
        ranged: value,
    }
}

/// Keeps the points that it hears, and moves what a player owns by their input, 1,000 times over.
#[derive(Default)]
struct Mover(Vec<f32>);

impl Game for Mover {
    fn on_message(&mut self, _: &mut World, _: Player, message: Payload) -> Result<(), Error> {
        Ok(self
            .0
            .extend(message.read::<Score>().map(|score| score.points)))
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, _, it: &mut Meter, command: &Command| {
            Ok(*it = meter(it.plain + command.speed * 1000.0 * world.dt()))
        })
    }
}

fn joined(clients: usize, link: LinkProfile) -> Match<Mover> {
    let mut sim = Match::new(
        Server::new(&METERS, ServerConfig::new()).unwrap(),
        Mover::default(),
        1,
    );
    for _ in 0..clients {
        sim.join(
            Client::new(&METERS, ClientConfig::new()).unwrap(),
            Mover::default(),
            link.clone(),
        )
        .unwrap();
        sim.run(2 * SECOND).unwrap();
    }
    sim
}

#[test]
fn values_of_every_size_are_held_sent_and_drawn_exactly() {
    let mut sim = joined(1, LinkProfile::LOSSY);
    let id = sim.server.world_mut().spawn(&meter(0.0)).unwrap();
    let mut random = Random::new(1);
    let edges = [
        32_768.0,
        32_768.004,
        32_769.5,
        1e9,
        f32::MAX,
        -f32::MAX,
        f32::MAX,
        21_000.5,
    ];
    let others = (0..30).map(|_| f32::from_bits(random.next_u64() as u32 | 0x4800_0000));
    for value in edges.into_iter().chain(others.filter(|it| it.is_finite())) {
        sim.server.world_mut().set(id, &meter(value)).unwrap();
        sim.server.world_mut().teleport(id).unwrap();
        sim.run(SECOND).unwrap();
        let expected = Meter {
            ranged: value.clamp(-32_768.0, 32_768.0),
            ..meter(value)
        };
        assert_eq!(sim.server.world().get(id), Ok(expected));
        assert_eq!(sim.client(0).drawn(id), Some(expected));
    }
}

#[test]
fn a_jump_between_the_extremes_is_drawn_finite_and_settles() {
    let mut sim = joined(1, LinkProfile::AWFUL);
    let id = sim.server.world_mut().spawn(&meter(0.0)).unwrap();
    for value in [f32::MAX, -f32::MAX, 5.0].repeat(5) {
        sim.server.world_mut().set(id, &meter(value)).unwrap();
        sim.run_with(SECOND / 2, |sim, _| {
            assert!(
                sim.client(0)
                    .view::<Meter>()
                    .all(|(_, it)| it.plain.is_finite() && it.curved.is_finite())
            );
        })
        .unwrap();
    }
    sim.run(20 * SECOND).unwrap();
    assert_eq!(sim.client(0).drawn::<Meter>(id).unwrap().plain, 5.0);
}

#[test]
fn a_mover_crosses_the_last_step_smoothly_for_its_owner_and_for_a_watcher() {
    for speed in [2.0, -2.0] {
        let mut sim = joined(2, LinkProfile::CLEAN);
        let id = sim
            .server
            .world_mut()
            .spawn_for(Player(0), &meter(speed * 7000.0))
            .unwrap();
        sim.client_mut(0)
            .set_input(&Command {
                speed,
                ..Command::default()
            })
            .unwrap();
        sim.run(2 * SECOND).unwrap();
        let corrections = sim.client(0).stats().corrections;
        let mut last = [None::<Meter>; 2];
        sim.run_with(10 * SECOND, |sim, number| {
            let drawn: Meter = sim.client(number).drawn(id).unwrap();
            assert!(
                (drawn.coarse - drawn.plain).abs() < 0.02
                    && (drawn.decimal - drawn.plain).abs() < 0.02
            );
            let step = last[number]
                .replace(drawn)
                .map(|last| (drawn.plain - last.plain) / speed);
            assert!(
                step.is_none_or(|step| (15.0..18.5).contains(&step)),
                "{step:?} at {drawn:?}"
            );
        })
        .unwrap();
        assert!(last.iter().all(|it| it.unwrap().plain / speed > 18_000.0));
        assert_eq!(sim.client(0).stats().corrections, corrections);
    }
}

#[test]
fn what_a_client_sends_is_bounded_and_what_the_server_sends_is_not() {
    let mut sim = joined(1, LinkProfile::CLEAN);
    sim.client_mut(0)
        .set_input(&Command {
            speed: f32::MAX,
            ..Command::default()
        })
        .unwrap();
    for points in [-1e30, 12.5] {
        sim.client_mut(0).send(&Score { points }).unwrap();
    }
    sim.server
        .world_mut()
        .send(To::All, &Score { points: 3e9 })
        .unwrap();
    let mut heard = Vec::new();
    sim.run_with(SECOND, |sim, _| {
        for event in sim.client(0).events() {
            if let Event::Message { message, .. } = event {
                heard.extend(message.read::<Score>());
            }
        }
    })
    .unwrap();
    assert_eq!(
        sim.server
            .world()
            .input::<Command>(Player(0))
            .unwrap()
            .speed,
        32_768.0
    );
    assert_eq!(
        (&sim.game.0[..], sim.server.stats().clamped_values),
        (&[-32_768.0, 12.5][..], 1)
    );
    assert_eq!(heard, [Score { points: 3e9 }]);
}
