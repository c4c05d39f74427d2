//! One player's link fails no step, however much the step sends them.

use crate::game::*;

record! {
    struct Page { tick: i32 = integer(0, 1_000_000), text: Vec<u8> = bytes(8000) }
}
const WITH_PAGES: Schema = SCHEMA.messages(&[Chat::SHAPE, Page::SHAPE]);

fn chats(world: &mut World) -> Result<(), Error> {
    for player in world.players().collect::<Vec<_>>() {
        (0..5).try_for_each(|number| {
            world.send(
                To::Player(player),
                &Chat {
                    number,
                    about: Entity::NONE,
                },
            )
        })?;
    }
    Ok(())
}

fn pages(world: &mut World) -> Result<(), Error> {
    for player in world
        .players()
        .filter(|_| world.tick() % 3 == 0 && world.tick() > 120)
        .collect::<Vec<_>>()
    {
        let page = Page {
            tick: world.tick() as i32,
            text: vec![player.0 as u8; 5000],
        };
        world.send(To::Player(player), &page)?;
    }
    Ok(())
}

/// Every player but the first has that link for a while. Returns how many messages the first heard in 25 s.
fn play(sim: &mut Sim, link: LinkProfile, duration: Micros) -> usize {
    let is_message = |event: Event| matches!(event, Event::Message { .. }).then_some(());
    sim.run(3 * SECOND).unwrap();
    (1..3).for_each(|number| sim.seat(number).set_link(link.clone()).unwrap());
    let heard = sim.events(0, duration, is_message).len();
    (1..3).for_each(|number| sim.seat(number).set_link(LinkProfile::CLEAN).unwrap());
    heard + sim.events(0, 25 * SECOND - duration, is_message).len()
}

#[test]
fn players_in_an_outage_fall_behind_alone_and_catch_up() {
    let mut sim = Setup {
        clients: 3,
        ..setup(LinkProfile::CLEAN, chats)
    }
    .start();
    assert!(play(&mut sim, LinkProfile::CLEAN.loss(1.0), 8500 * MS).abs_diff(25 * 30 * 5) <= 5);
    assert_eq!(sim.game.left, []);
    assert!(sim.server.player_stats(Player(1)).unwrap().backlog < 50);
}

#[test]
fn players_who_would_fill_the_memory_for_big_messages_are_dropped() {
    let server = ServerConfig::new()
        .message_memory(1 << 20)
        .hold_seat(60 * SECOND);
    for link in [
        LinkProfile::CLEAN.loss(1.0),
        LinkProfile::CLEAN.bandwidth(30_000),
    ] {
        let mut sim = Setup {
            schema: WITH_PAGES,
            server,
            clients: 3,
            ..setup(LinkProfile::CLEAN, pages)
        }
        .start();
        assert!(play(&mut sim, link, 20 * SECOND).abs_diff(25 * 10) <= 2);
        assert!(!sim.game.left.is_empty());
        let first = sim.client(0).player().unwrap();
        assert!(
            sim.game
                .left
                .iter()
                .all(|&(player, reason)| player != first && reason == Disconnect::Backlog)
        );
    }
}

#[test]
fn a_player_who_takes_only_small_messages_fails_no_step() {
    let client = ClientConfig::new().message_limit(1024);
    let mut sim = Setup {
        schema: WITH_PAGES,
        client,
        ..setup(LinkProfile::CLEAN, pages)
    }
    .start();
    sim.run(3 * SECOND).unwrap();
    assert_eq!(sim.game.left, [(Player(0), Disconnect::Backlog)]);
}

/// The one player is sent a page while it is silent for so long, and must get it afterwards.
fn gets_a_page_after(silence: Micros, server: ServerConfig, prepare: fn(&mut Sim)) {
    let mut sim = Setup {
        schema: WITH_PAGES,
        server,
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start();
    prepare(&mut sim);
    sim.run(2 * SECOND).unwrap();
    let page = Page {
        tick: 0,
        text: vec![1; 5000],
    };
    sim.server.world_mut().send(To::All, &page).unwrap();
    sim.seat(0).next_frame += silence;
    sim.seat(0).set_link(LinkProfile::CLEAN.loss(1.0)).unwrap();
    sim.run(silence).unwrap();
    sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
    assert_eq!(sim.events(0, 5 * SECOND, message_in::<Page>), [page]);
    assert_eq!(sim.game.left, []);
}

#[test]
fn a_big_message_waits_for_a_player_who_loads_a_level() {
    gets_a_page_after(40 * SECOND, ServerConfig::new().levels(true), |sim| {
        sim.server
            .world_mut()
            .begin_level(&Chat::default())
            .unwrap()
    });
}

#[test]
fn a_big_message_waits_as_long_when_the_match_runs_fast() {
    gets_a_page_after(8 * SECOND, ServerConfig::new(), |sim| {
        sim.server.set_time_scale(4.0).unwrap()
    });
}
