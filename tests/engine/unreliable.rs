//! Messages that are sent once.

use std::collections::BTreeSet;

use crate::game::*;

record! {
    struct Voice { number: u32 = uint32(), sound: Bytes<100> = bytes(100) }
}

const TALK: Schema = SCHEMA.messages(&[Chat::SHAPE, Voice::SHAPE.unreliable()]);

/// Passes every voice on to player 0.
#[derive(Clone)]
struct Relay(Rules);

impl Game for Relay {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        self.0.step(world)
    }

    fn on_message(&mut self, world: &mut World, _: Player, message: Payload) -> Result<(), Error> {
        message
            .read::<Voice>()
            .map_or(Ok(()), |voice| world.send(To::Player(Player(0)), &voice))
    }
}

/// How far behind the listener draws a rock, in milliseconds, and the share of the voices that came.
fn listen(link: LinkProfile, talks: bool, seed: u64) -> (f32, f32) {
    let game = Relay(rules(drift));
    let mut sim = Match::new(
        Server::new(&TALK, ServerConfig::new()).unwrap(),
        game.clone(),
        seed,
    );
    for number in 0..5 {
        let link = if number == 0 {
            link.clone()
        } else {
            LinkProfile::new(20 * MS).duplicates(0.2)
        };
        sim.join(
            Client::new(&TALK, ClientConfig::new()).unwrap(),
            game.clone(),
            link,
        )
        .unwrap();
        sim.seat(number).frame = if number == 0 { 16 * MS } else { 20 * MS };
        sim.run(SECOND).unwrap();
    }
    let rocks: Vec<_> = (0..40)
        .map(|_| sim.server.world_mut().spawn(&Rock::default()).unwrap())
        .collect();
    sim.run(SECOND).unwrap();
    let (mut sent, mut heard, mut delays) = (0, BTreeSet::new(), Vec::new());
    sim.run_with(20 * SECOND, |sim, number| {
        if number == 0 {
            for voice in sim.client(0).events().filter_map(message_in::<Voice>) {
                assert!(heard.insert(voice.number), "it came twice");
            }
            let truth = sim.server.world().get::<Rock>(rocks[0]).unwrap().pos.x;
            delays.push((truth - sim.client(0).drawn::<Rock>(rocks[0]).unwrap().pos.x) / 0.003);
        } else if talks {
            sent += 1;
            let sound = Bytes::new(&[sent as u8 | 0x80; 100]).unwrap();
            sim.client_mut(number)
                .send(&Voice {
                    number: sent,
                    sound,
                })
                .unwrap();
        }
    })
    .unwrap();
    (
        delays.iter().sum::<f32>() / delays.len() as f32,
        heard.len() as f32 / sent as f32,
    )
}

#[test]
fn a_player_who_hears_four_others_sees_the_world_no_later() {
    let mean = |talks| {
        let runs = [1, 2, 3].map(|seed| listen(LinkProfile::LOSSY, talks, seed));
        (runs.iter().map(|it| it.0).sum::<f32>() / 3.0, runs[0].1)
    };
    let ((quiet, _), (loud, share)) = (mean(false), mean(true));
    println!("{quiet} ms, and {loud} ms with {share} of the voices");
    assert!(loud <= quiet + 3.0 && share > 0.85);
}

#[test]
fn on_a_narrow_link_the_voices_go_first() {
    let link = LinkProfile::new(60 * MS).bandwidth(96_000);
    let ((quiet, _), (loud, share)) = (listen(link.clone(), false, 1), listen(link, true, 1));
    println!("{quiet} ms, and {loud} ms with {share} of the voices");
    assert!(loud <= quiet + 100.0 && (0.05..0.6).contains(&share));
}
