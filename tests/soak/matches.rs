//! Long matches on the worst links.

use foretick::sim::Trace;

use crate::game::*;

const SEATS: usize = 16;

/// Players come and go, steer, fire and chat, while rocks are spawned and despawned. Every ten minutes
/// all let go, and must then equal the server. Returns how many sessions there were.
pub fn soak(minutes: u32, mut after_round: impl FnMut(u32)) -> u64 {
    let link = LinkProfile::new(2 * SECOND)
        .jitter(200 * MS)
        .loss(0.25)
        .duplicates(0.25);
    let client = ClientConfig::new().prediction(128).history(64);
    let setup = Setup {
        clients: SEATS,
        client,
        server: ServerConfig::new().players(SEATS).history(64),
        ..setup(link, nothing)
    };
    let (mut sim, mut random, mut sessions) = (setup.build(), Random::new(1), SEATS as u64);
    let mut rocks: Vec<_> = (0..20).map(|_| sim.rock_at(0.0, 0.0)).collect();
    // For each client: its count of presses when its session began, and the chats sent and heard since.
    let mut ledgers = [(0, 0, 0); SEATS];
    (0..SEATS).for_each(|number| sim.seat(number).frame = TICK);

    for round in 0..minutes / 10 {
        for second in 0..600 {
            let is_resting = second >= 560;
            sim.run_with(SECOND, |sim, number| {
                let (client, ledger) = (sim.client_mut(number), &mut ledgers[number]);
                let is_due =
                    |random: &mut Random, every: u32| !is_resting && random.below(every) == 0;
                if client
                    .events()
                    .any(|event| matches!(event, Event::Connected(_)))
                {
                    (*ledger, sessions) = ((client.stats().presses, 0, 0), sessions + 1);
                }
                match client.status() {
                    Status::Disconnected(reason) if is_resting || is_due(&mut random, 300) => {
                        assert_eq!(reason, Disconnect::Left);
                        client.reconnect().unwrap();
                    }
                    Status::Connected(_) if is_due(&mut random, 9000) => client.close().unwrap(),
                    Status::Connected(_) if is_due(&mut random, 30) => {
                        client
                            .send(&Chat {
                                number: ledger.1,
                                about: Entity::NONE,
                            })
                            .unwrap();
                        ledger.1 += 1;
                    }
                    _ => {}
                }
                let speed = if is_resting {
                    0.0
                } else {
                    random.between(-5.0, 5.0)
                };
                client
                    .set_input(&Command {
                        speed,
                        aim: 0.0,
                        fire: is_due(&mut random, 20),
                    })
                    .unwrap();
                for (player, chat) in std::mem::take(&mut sim.game.chats) {
                    let number = sim.server.peer(player).unwrap().0 as usize;
                    assert_eq!(chat, ledgers[number].2, "messages come once and in order");
                    ledgers[number].2 += 1;
                }
            })
            .unwrap();
            if !is_resting {
                let fresh = sim.rock_at(random.between(-50.0, 50.0), 0.0);
                sim.server
                    .world_mut()
                    .despawn(std::mem::replace(&mut rocks[second % 20], fresh))
                    .unwrap();
            }
            (0..SEATS).for_each(|number| sim.seat(number).game.steps.clear());
            sim.game.steps.clear();
            sim.game.left.clear();
        }
        for (number, (presses, sent, heard)) in ledgers.into_iter().enumerate() {
            assert_same_world(&sim, number);
            let ship: Ship = sim.server.world().get(sim.ship_id(number)).unwrap();
            assert_eq!(
                (ship.shots as u64, heard),
                (sim.client(number).stats().presses - presses, sent)
            );
        }
        after_round(round);
    }
    assert_eq!(sim.server.stats().drops.malformed, 0);
    sessions - SEATS as u64
}

/// Plays the whole trace. After each stall, the client must be back in step. Returns how many there were.
pub fn recoveries(trace: &Trace) -> usize {
    let mut sim = setup(LinkProfile::from_trace(trace.clone()), drift).build();
    let rock = sim.rock_at(0.0, 0.0);
    let (end, mut random) = (trace.samples().last().unwrap().0, Random::new(1));
    let (mut last_bad, mut stalls, mut is_stalled) = (0, 0, false);
    while sim.now() < end {
        sim.frame();
        sim.input(random.between(-5.0, 5.0), random.below(20) == 0);
        if let Status::Disconnected(_) = sim.client(0).status() {
            sim.client_mut(0).reconnect().unwrap();
        }
        if trace.rtt_at(sim.now()).is_none_or(|rtt| rtt > 300 * MS) {
            (last_bad, is_stalled) = (sim.now(), true);
        } else if is_stalled && sim.now() - last_bad > 3 * SECOND {
            let (client, truth) = (
                sim.client(0),
                sim.server.world().get::<Rock>(rock).unwrap().pos.x,
            );
            let behind = rock_x(&sim, rock).map(|drawn| (truth - drawn) / 3.0);
            let is_in_step = behind.is_some_and(|seconds| seconds.abs() < 0.5)
                && client.stats().input_lead.abs() < 500 * MS;
            assert!(
                client.player().is_some() && is_in_step,
                "at {} s: {behind:?} s behind, {:?}",
                sim.now() / SECOND,
                client.stats()
            );
            (stalls, is_stalled) = (stalls + 1, false);
        }
    }
    sim.input(0.0, false);
    (sim.game.extra, sim.seat(0).game.extra) = (nothing, nothing);
    sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
    sim.run(15 * SECOND).unwrap();
    assert_same_world(&sim, 0);
    stalls
}
