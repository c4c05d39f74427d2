//! Summed fields and triggers: all that the frames give reaches the steps once.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Hand {
        look: Vec2 = vec2().precision(0.01).range(-20.0, 20.0).summed(),
        wheel: i32 = integer(-3, 3).summed(),
        key: Trigger = trigger(),
    }
    struct Tally {
        /// In steps of the input's precision.
        look: i32 = integer(i32::MIN, i32::MAX),
        wheel: i32 = integer(-99_999, 99_999),
        presses: i32 = integer(0, 99_999),
        releases: i32 = integer(0, 99_999),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Hand::SHAPE).entities(&[Tally::SHAPE])
}

fn count(world: &mut World) -> Result<(), Error> {
    world.controlled(|world, _, tally: &mut Tally, hand: &Hand| {
        tally.look += (hand.look.x * 100.0).round() as i32;
        tally.wheel += hand.wheel;
        tally.presses += i32::from(hand.key.pressed);
        tally.releases += i32::from(hand.key.released);
        assert!(hand.look.x.abs() <= 20.001 && hand.wheel.abs() <= 3);
        assert!(!world.is_server() || tally.presses - tally.releases == i32::from(hand.key.held));
        Ok(())
    })
}

fn truth(sim: &Match<Plain>) -> Tally {
    sim.server.world().all().unwrap().next().unwrap().1
}

#[test]
fn nothing_is_lost_or_repeated_and_what_is_late_is_not_taken_back_meanwhile() {
    for crossing in crossings(&STEADY[2..3]).chain(crossings(&UNSTEADY)) {
        let mut sim = crossing.start(schema, plain(give::<Tally>, count), 1);
        let (mut random, end) = (Random::new(crossing.seed), sim.now() + 20 * SECOND);
        let (mut look, mut given, mut is_down, mut last) =
            (0.0, Tally::default(), false, Tally::default());
        let mut setbacks = 0;
        sim.run_with(23 * SECOND, |sim, _| {
            let mut hand = Hand::default();
            if sim.now() < end {
                // Most of these are under half a step, and a few are beyond the range.
                hand.look.x = random.between(0.0, 0.006) + 70.0 * f32::from(random.below(300) == 0);
                hand.wheel = random.below(3) as i32 - 1;
                hand.key = Trigger::from(is_down ^ (random.below(crossing.fps as u32 / 3) == 0));
            }
            look += f64::from(hand.look.x);
            given.wheel += hand.wheel;
            given.presses += i32::from(hand.key.held && !is_down);
            is_down = hand.key.held;
            sim.client_mut(0).set_input(&hand).unwrap();
            let now: Tally = only(sim.client(0));
            setbacks += i32::from(
                now.presses < last.presses || (last.look - 1000..last.look).contains(&now.look),
            );
            last = now;
        })
        .unwrap();
        assert_eq!(
            truth(&sim),
            Tally {
                look: (look * 100.0).round() as i32,
                releases: given.presses,
                ..given
            }
        );
        assert_eq!(last, truth(&sim));
        assert_eq!(setbacks, 0);
        assert!(crossing.link.loss > 0.0 || sim.client(0).stats().corrections == 0);
    }
}

#[test]
fn a_silence_gives_a_trigger_no_edge_and_repeats_no_motion() {
    for lets_go_meanwhile in [false, true] {
        let crossing = crossings(&STEADY[2..]).next().unwrap();
        let mut sim = crossing.start(schema, plain(give::<Tally>, count), 1);
        let hold = Hand {
            key: true.into(),
            ..Hand::default()
        };
        sim.client_mut(0)
            .set_input(&Hand { wheel: 2, ..hold })
            .unwrap();
        sim.run(SECOND).unwrap();
        sim.seat(0)
            .up
            .set_profile(crossing.link.clone().loss(1.0))
            .unwrap();
        sim.run(SECOND).unwrap();
        assert_eq!(
            truth(&sim),
            Tally {
                look: 0,
                wheel: 2,
                presses: 1,
                releases: 0
            }
        );
        sim.client_mut(0)
            .set_input(&Hand {
                wheel: 50,
                key: (!lets_go_meanwhile).into(),
                ..hold
            })
            .unwrap();
        sim.run(SECOND / 2).unwrap();
        sim.seat(0).up.set_profile(crossing.link).unwrap();
        sim.run(3 * SECOND).unwrap();
        assert_eq!(
            truth(&sim),
            Tally {
                look: 0,
                wheel: 52,
                presses: 1,
                releases: lets_go_meanwhile.into()
            }
        );
    }
}

#[test]
fn they_are_refused_where_they_make_no_sense() {
    let problem = |input: Field, kind: Field| {
        let (input, kind) = ([input.named("a")], [kind.named("b")]);
        let kinds = [Shape::new("kind", &kind)];
        Schema::new(30, Shape::new("input", &input))
            .entities(&kinds)
            .check()
            .unwrap_err()
            .to_string()
    };
    assert!(problem(field::real(), field::trigger()).contains("only the input"));
    assert!(problem(field::real(), field::real().summed()).contains("only a field of the input"));
    assert!(
        problem(field::angle().summed(), field::real()).contains("an integer, a real or a vector")
    );
    assert!(problem(field::integer(1, 5).summed(), field::real()).contains("include zero"));
}
