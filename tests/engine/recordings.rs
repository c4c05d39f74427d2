//! Matches are recorded, and then played back, replayed and stepped again.

use std::collections::BTreeMap;

use arena_rules::{self as arena, Arena, Bot};

use crate::game::*;

fn drain(
    write: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<(), Error>) -> Result<(), Error>,
    file: &mut Vec<u8>,
) {
    write(&mut |bytes| Ok(file.extend_from_slice(bytes))).unwrap();
}

type Ships = Vec<(Entity, arena::Ship)>;

struct Played {
    sim: Match<Arena>,
    of_match: Vec<u8>,
    of_client: Vec<u8>,
    truth: BTreeMap<Tick, (Ships, Vec<(Entity, arena::Shot)>)>,
    /// What client 0 drew and was told in each frame.
    frames: Vec<String>,
    kills: usize,
}

fn picture(client: &Client) -> String {
    let (ships, shots) = (
        sorted(client.view::<arena::Ship>()),
        sorted(client.view::<arena::Shot>()),
    );
    format!(
        "{ships:?} {shots:?} {:?} {:?}",
        client.events().collect::<Vec<_>>(),
        client.stats().corrections
    )
}

/// Four bots play. One of them leaves and comes back, and the first changes how it draws.
fn play(seconds: i64, server: ServerConfig, client: ClientConfig, keep_last: Micros) -> Played {
    let mut sim = Match::new(Server::recorded(&arena::SCHEMA, server).unwrap(), Arena, 1);
    sim.join(
        Client::recorded(&arena::SCHEMA, client, keep_last).unwrap(),
        Arena,
        ROUGH,
    )
    .unwrap();
    (1..4).for_each(|_| {
        _ = sim.join(
            Client::new(&arena::SCHEMA, client).unwrap(),
            Arena,
            LinkProfile::CLEAN,
        )
    });
    let mut bots: Vec<_> = (0..4).map(Bot::new).collect();
    let (mut of_match, mut of_client, mut truth, mut frames, mut kills) =
        (vec![], vec![], BTreeMap::new(), vec![], 0);
    sim.run_with(seconds * SECOND, |sim, number| {
        let world = sim.server.world();
        truth
            .entry(world.tick())
            .or_insert_with(|| (sorted(world.all().unwrap()), sorted(world.all().unwrap())));
        if number == 0 {
            frames.push(picture(sim.client(0)));
            kills += sim
                .client(0)
                .events()
                .filter(|event| matches!(event, Event::Message { .. }))
                .count();
            match frames.len() {
                200 => sim.client_mut(3).reconnect().unwrap(),
                300 => sim
                    .client_mut(0)
                    .set_draw::<arena::Shot>(Draw::Lead { speed: 4.0 })
                    .unwrap(),
                400 => sim.client_mut(0).set_smoothing(parts::Smoothing::OFF),
                _ => {}
            }
        }
        let command = bots[number].command(sim.client(number), sim.now());
        sim.client_mut(number).set_input(&command).unwrap();
        drain(|sink| sim.server.write_recording(sink), &mut of_match);
        drain(
            |sink| sim.client_mut(0).write_recording(sink),
            &mut of_client,
        );
    })
    .unwrap();
    Played {
        sim,
        of_match,
        of_client,
        truth,
        frames,
        kills,
    }
}

impl Played {
    fn close(mut self) -> Self {
        self.sim.server.close().unwrap();
        self.sim.client_mut(0).close().unwrap();
        drain(
            |sink| self.sim.server.write_recording(sink),
            &mut self.of_match,
        );
        drain(
            |sink| self.sim.client_mut(0).write_recording(sink),
            &mut self.of_client,
        );
        self
    }
}

fn usual(seconds: i64) -> Played {
    play(seconds, ServerConfig::new(), ClientConfig::new(), 0).close()
}

fn open(file: &[u8]) -> Recording {
    Recording::new(file.to_vec()).unwrap()
}

fn assert_near(drawn: &Ships, truth: &Ships) {
    assert_eq!(
        drawn.iter().map(|it| (it.0, it.1.hp)).collect::<Vec<_>>(),
        truth.iter().map(|it| (it.0, it.1.hp)).collect::<Vec<_>>()
    );
    assert!(
        drawn
            .iter()
            .zip(truth)
            .all(|(a, b)| a.1.pos.distance(b.1.pos) < 0.02),
        "{drawn:?} {truth:?}"
    );
}

#[test]
fn a_match_plays_back_tick_by_tick_with_its_events_and_seeks_either_way() {
    let played = play(
        40,
        ServerConfig::new().send_interval(3),
        ClientConfig::new(),
        0,
    )
    .close();
    let mut playback = Playback::new(&arena::SCHEMA, open(&played.of_match)).unwrap();
    let time_of = |tick: Tick| (tick - 1) * SECOND / 30;
    assert_eq!(
        playback.duration(),
        time_of(played.sim.server.world().tick())
    );
    let (mut kills, mut on_screen) = (0, 0);
    for (&tick, (ships, shots)) in played.truth.range(1..) {
        playback.advance(time_of(tick) - playback.time()).unwrap();
        let client = playback.client();
        assert_near(&sorted(client.view()), ships);
        assert_eq!(
            sorted(client.view::<arena::Shot>()).len(),
            shots.len(),
            "tick {tick}"
        );
        for event in client.events() {
            kills += usize::from(matches!(event, Event::Message { .. }));
            on_screen += i32::from(matches!(event, Event::Spawned { .. }))
                - i32::from(matches!(event, Event::Despawned { .. }));
        }
    }
    assert!(
        kills > 0 && kills.abs_diff(played.kills) <= 1,
        "{kills} {}",
        played.kills
    );
    assert_eq!(
        on_screen as usize,
        playback.client().view::<arena::Shot>().count() + 4 + 2
    );

    for tick in [900, 5, 151, 152, 1100, 600, 1] {
        playback.seek(time_of(tick)).unwrap();
        assert_near(&sorted(playback.client().view()), &played.truth[&tick].0);
        assert!(
            !playback
                .client()
                .events()
                .any(|event| matches!(event, Event::Message { .. } | Event::Effect { .. }))
        );
    }
    playback.seek(time_of(700)).unwrap();
    playback.set_player(Player(2)).unwrap();
    let (id, ship) = playback.client().mine::<arena::Ship>().next().unwrap();
    assert_eq!(playback.client().owner(id), Some(Player(2)));
    assert!(
        ship.hp == 0
            || (playback.input::<arena::Command>(Player(2)).unwrap().aim - ship.aim).abs() < 0.02
    );
    assert!(playback.input::<arena::Command>(Player(9)).is_none());
    playback.advance(0).unwrap();
    assert_eq!(
        (
            playback.client().events().count(),
            playback.client().drawn(id)
        ),
        (0, Some(ship))
    );
}

#[test]
fn a_match_steps_again_to_the_same_and_changed_rules_are_named() {
    for config in [
        ServerConfig::new(),
        ServerConfig::new()
            .send_interval(4)
            .start_tick(1 << 20)
            .check_determinism(true),
    ] {
        let recording = open(
            &play(30, config, ClientConfig::new().instant(true), 0)
                .close()
                .of_match,
        );
        assert_eq!(
            rerun(&arena::SCHEMA, recording.clone(), &mut Arena),
            Ok(None)
        );
        let mut changed = |world: &mut World| {
            Arena.step(world)?;
            world.each(|world, _, ball: &mut arena::Ball| {
                Ok(ball.vel.y += f32::from(world.tick() == config.start_tick + 500))
            })
        };
        let Ok(Some(Finding::Diverged {
            place,
            first,
            second,
            ..
        })) = rerun(&arena::SCHEMA, recording, &mut changed)
        else {
            panic!()
        };
        assert_eq!(
            (
                place.tick - config.start_tick,
                place.path.as_str(),
                second - first
            ),
            (500, "vel.y", 1.0)
        );
    }
}

fn replayed(file: &[u8]) -> Vec<String> {
    let (mut replay, mut frames) = (Replay::new(&arena::SCHEMA, open(file)).unwrap(), Vec::new());
    while replay.next_frame(&mut Arena).unwrap() {
        frames.push(picture(replay.client()));
    }
    assert_eq!(
        (replay.first_difference(), replay.frames()),
        (None, frames.len() as u64)
    );
    frames
}

#[test]
fn a_client_replays_to_the_same_frames_whole_or_from_its_last_seconds() {
    for config in [
        ClientConfig::new(),
        ClientConfig::new().instant(true).input_delay(50 * MS),
    ] {
        let mut played = play(30, ServerConfig::new(), config, 8 * SECOND);
        let last = replayed(&played.sim.client_mut(0).recording().unwrap());
        assert!(
            (8 * 60..=10 * 60 + 5).contains(&last.len()),
            "{}",
            last.len()
        );
        assert!(played.frames.ends_with(&last));
        let played = played.close();
        assert!(replayed(&played.of_client) == played.frames);
    }
}

#[test]
fn a_replay_with_other_rules_names_the_first_frame_that_differs() {
    let mut replay = Replay::new(&arena::SCHEMA, open(&usual(5).of_client)).unwrap();
    let mut changed = |world: &mut World| {
        Arena.step(world)?;
        world.each(|world, _, ship: &mut arena::Ship| {
            Ok(ship.pos.x += f32::from(world.tick() > 90) * 0.001)
        })
    };
    while replay.next_frame(&mut changed).unwrap() {}
    assert!(
        (165..190).contains(&replay.first_difference().unwrap()),
        "{:?}",
        replay.first_difference()
    );
}

#[test]
fn recording_changes_no_frame() {
    let mut sim = Match::new(
        Server::new(&arena::SCHEMA, ServerConfig::new()).unwrap(),
        Arena,
        1,
    );
    for link in [
        ROUGH,
        LinkProfile::CLEAN,
        LinkProfile::CLEAN,
        LinkProfile::CLEAN,
    ] {
        sim.join(
            Client::new(&arena::SCHEMA, ClientConfig::new()).unwrap(),
            Arena,
            link,
        )
        .unwrap();
    }
    let (mut bots, mut frames): (Vec<_>, _) = ((0..4).map(Bot::new).collect(), Vec::new());
    sim.run_with(3 * SECOND, |sim, number| {
        frames.extend((number == 0).then(|| picture(sim.client(0))));
        let command = bots[number].command(sim.client(number), sim.now());
        sim.client_mut(number).set_input(&command).unwrap();
    })
    .unwrap();
    assert!(frames == usual(3).frames);
}

#[test]
fn a_kill_cam_shows_the_last_seconds_while_the_match_goes_on() {
    let mut played = play(20, ServerConfig::new(), ClientConfig::new(), 5 * SECOND);
    let mut cam = Playback::kill_cam(&arena::SCHEMA, played.sim.client_mut(0), 3 * SECOND).unwrap();
    cam.set_player(Player(1)).unwrap();
    let (mut frames, mut effects, mut errors) = (0, 0, Vec::new());
    while cam.time() < cam.duration() {
        played.sim.run(SECOND / 60).unwrap();
        cam.advance(SECOND / 60).unwrap();
        let tick = cam.client().world().tick();
        let (id, ship) = cam.client().mine::<arena::Ship>().next().unwrap();
        errors.extend(
            played.truth[&tick]
                .0
                .iter()
                .filter(|it| it.0 == id)
                .map(|it| it.1.pos.distance(ship.pos)),
        );
        effects += cam
            .client()
            .events()
            .filter(|event| matches!(event, Event::Effect { .. }))
            .count();
        frames += 1;
    }
    errors.sort_by(f32::total_cmp);
    assert!(
        (180..=181).contains(&frames) && effects > 0 && errors[170] < 0.4,
        "{frames} {effects} {errors:?}"
    );
    assert!(played.sim.client(0).player().is_some());
}

#[test]
fn a_sink_that_fails_or_falls_behind_ends_the_recording_and_not_the_match() {
    let mut played = play(2, ServerConfig::new(), ClientConfig::new(), 0);
    played.sim.run(2 * SECOND).unwrap();
    assert_eq!(
        played
            .sim
            .server
            .write_recording(|_| Err(Error::Game("full"))),
        Err(Error::Game("full"))
    );
    played.sim.run(1500 * SECOND).unwrap();
    assert_eq!(
        played
            .sim
            .server
            .write_recording(|_| Err(Error::Game("called"))),
        Ok(())
    );
    let client = played.sim.client_mut(0);
    assert_eq!(
        client.write_recording(|_| Ok(())),
        Err(Error::Recording(RecordingError::Behind))
    );
    assert!(
        client.player().is_some()
            && client
                .write_recording(|_| Err(Error::Game("called")))
                .is_ok()
    );
    assert!(
        client
            .recording()
            .unwrap_err()
            .to_string()
            .contains("keep_last")
    );
    assert!(open(&played.of_match).duration() >= SECOND);
}

#[test]
fn a_file_that_is_cut_opens_and_one_that_is_damaged_foreign_or_newer_is_refused() {
    let Played {
        of_match: file,
        of_client,
        ..
    } = usual(6);
    let fault = |file: Vec<u8>| match Recording::new(file) {
        Err(Error::Recording(cause)) => cause,
        other => panic!("{other:?}"),
    };
    let mut longest = 0;
    for len in (0..file.len()).step_by(7) {
        let zeros = [&file[..len], &vec![0; file.len() - len + 4096]].concat();
        match Recording::new(file[..len].to_vec()) {
            Ok(cut) => {
                assert!(cut.duration() >= core::mem::replace(&mut longest, cut.duration()));
                assert!(open(&zeros).duration() >= longest && open(&zeros).is_cut());
            }
            Err(error) => assert_eq!(
                (error, longest),
                (Error::Recording(RecordingError::Empty), 0)
            ),
        }
    }
    assert!(longest >= 4 * SECOND && !open(&file).is_cut());
    for at in (10..file.len()).step_by(11) {
        let mut damaged = file.clone();
        damaged[at] ^= 0x10;
        let RecordingError::Damaged { at: part } = fault(damaged) else {
            panic!("{at}")
        };
        assert!(part <= at && (part == 10 || !open(&file[..part]).is_cut()));
    }
    assert_eq!(fault(b"time_ms,rtt_ms\n".to_vec()), RecordingError::Foreign);
    assert_eq!(
        fault([&file[..8], &[3], &file[9..]].concat()),
        RecordingError::Newer { version: 3 }
    );
    assert!(matches!(
        Playback::new(&Schema::new(30, Command::SHAPE), open(&file)),
        Err(Error::Recording(RecordingError::OtherSchema { .. }))
    ));
    assert!(matches!(
        Replay::new(&arena::SCHEMA, open(&file)),
        Err(Error::Recording(RecordingError::OtherSide { .. }))
    ));
    assert!(rerun(&arena::SCHEMA, open(&of_client), &mut Arena).is_err());
    assert_eq!(
        OwnedSchema::from_json(open(&file).schema()).unwrap().hash(),
        arena::SCHEMA.hash()
    );
}

/// The file's header, and then each part.
fn pieces(file: &[u8]) -> Vec<&[u8]> {
    let (header, mut rest) = file.split_at(10);
    let parts = std::iter::from_fn(|| {
        let len = u32::from_le_bytes(*rest.first_chunk()?) as usize;
        rest.split_off(..12 + len)
    });
    [header].into_iter().chain(parts).collect()
}

#[test]
fn a_piece_that_is_missing_doubled_swapped_or_foreign_is_refused_where_it_is() {
    let mut played = play(6, ServerConfig::new(), ClientConfig::new(), 3 * SECOND);
    let last_seconds = played.sim.client_mut(0).recording().unwrap();
    let played = played.close();
    let other = play(6, ServerConfig::new().start_tick(9), ClientConfig::new(), 0)
        .close()
        .of_match;
    for file in [&played.of_match, &played.of_client, &last_seconds] {
        let whole = pieces(file);
        assert!(whole.len() > 5);
        for at in 2..whole.len() - 1 {
            let edits: [&[&[u8]]; 4] = [
                &[whole[at + 1]],
                &[whole[at], whole[at], whole[at + 1]],
                &[whole[at + 1], whole[at]],
                &[pieces(&other)[3], whole[at + 1]],
            ];
            for edit in edits {
                let spoilt = [&whole[..at], edit, &whole[at + 2..]].concat().concat();
                match Recording::new(spoilt.clone()) {
                    Err(Error::Recording(RecordingError::OutOfOrder { at })) => {
                        // A client's recording from the very start is as true without its checkpoint.
                        let is_true = file.starts_with(&spoilt[..at]) || file == &played.of_client;
                        assert!(is_true && !open(&spoilt[..at]).is_cut());
                    }
                    // Without its checkpoint, a client's recording from the very start is still true.
                    Ok(_) if at == 2 && file == &played.of_client => {
                        assert!(replayed(&spoilt) == played.frames)
                    }
                    other => panic!("part {at}: {other:?}"),
                }
            }
        }
    }
}

#[test]
fn an_earlier_file_is_set_aside_under_the_next_free_name() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("set-aside");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    for content in ["first", "", "second", "third"] {
        Recording::set_aside(folder.join("a.match.rec")).unwrap();
        std::fs::write(folder.join("a.match.rec"), content).unwrap();
    }
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(
        ["a.match.1.rec", "a.match.2.rec", "a.match.rec"].map(read),
        ["first", "second", "third"]
    );
    assert_eq!(folder.read_dir().unwrap().count(), 3);
}

record! { struct Hero { x: f32 = real(), bag: heapless::Vec<u32, 400> = uint32().list(400), pal: Option<Player> = player() }
    struct Scroll { number: u8 = integer(0, 99), text: Bytes<9000> = bytes(9000) }
}

#[test]
fn lists_big_messages_bots_and_a_second_session_are_recorded() {
    const RICH: Schema = Schema::new(120, Command::SHAPE)
        .entities(&[Hero::SHAPE.capacity(4).predict(Predict::WithInputs)])
        .messages(&[Scroll::SHAPE, Chat::SHAPE]);
    struct Rich;
    impl Game for Rich {
        fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
            world
                .spawn_for(
                    player,
                    &Hero {
                        pal: Some(Player(0)),
                        ..Hero::default()
                    },
                )
                .map(drop)
        }

        fn on_message(
            &mut self,
            world: &mut World,
            player: Player,
            message: Payload,
        ) -> Result<(), Error> {
            message
                .read::<Scroll>()
                .map_or(Ok(()), |scroll| world.send(To::Player(player), &scroll))
        }

        fn step(&mut self, world: &mut World) -> Result<(), Error> {
            world.controlled(|world, id, hero: &mut Hero, command: &Command| {
                hero.x += command.speed * world.dt();
                Ok(_ = (world.tick() % 4 == 0)
                    .then(|| hero.bag.push(world.random(id).next_u64() as u32)))
            })
        }
    }
    let mut sim = Match::new(
        Server::recorded(&RICH, ServerConfig::new()).unwrap(),
        Rich,
        1,
    );
    let bot = sim.server.add_bot().unwrap();
    sim.server
        .set_bot_input(
            bot,
            &Command {
                speed: 1.0,
                ..Command::default()
            },
        )
        .unwrap();
    sim.join(
        Client::recorded(&RICH, ClientConfig::new(), 60 * SECOND).unwrap(),
        Rich,
        LinkProfile::LOSSY,
    )
    .unwrap();
    sim.run(3 * SECOND).unwrap();
    sim.client_mut(0).reconnect().unwrap();
    sim.run(2 * SECOND).unwrap();
    let scroll = Scroll {
        number: 7,
        text: Bytes::new(&[9; 8000]).unwrap(),
    };
    sim.client_mut(0).send(&scroll).unwrap();
    sim.client_mut(0).send(&Chat::default()).unwrap();
    sim.run(5 * SECOND).unwrap();
    sim.server.close().unwrap();
    let (mut of_match, of_client) = (Vec::new(), sim.client_mut(0).recording().unwrap());
    drain(|sink| sim.server.write_recording(sink), &mut of_match);

    assert_eq!(rerun(&RICH, open(&of_match), &mut Rich), Ok(None));
    let mut replay = Replay::new(&RICH, open(&of_client)).unwrap();
    while replay.next_frame(&mut Rich).unwrap() {}
    assert_eq!(
        (replay.first_difference(), replay.client().stats()),
        (None, ClientStats::clone(&sim.client(0).stats()))
    );
    for (file, player, heard) in [(&of_match, 1, 1), (&of_match, 0, 0), (&of_client, 1, 1)] {
        let (mut playback, mut scrolls) = (Playback::new(&RICH, open(file)).unwrap(), Vec::new());
        playback.set_player(Player(player)).unwrap();
        while playback.time() < playback.duration() {
            playback.advance(SECOND / 10).unwrap();
            let events = playback.client().events();
            scrolls.extend(events.filter_map(|it| {
                if let Event::Message { message, .. } = it {
                    message.read::<Scroll>()
                } else {
                    None
                }
            }));
        }
        assert!(scrolls == vec![scroll; heard]);
        assert!(
            playback
                .client()
                .view::<Hero>()
                .any(|(_, hero)| hero.bag.len() > 280 && hero.x > 9.5)
        );
    }
}

mod manual {
    include!(concat!(env!("OUT_DIR"), "/recordings.rs"));
}
