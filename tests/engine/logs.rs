use std::cell::RefCell;

use crate::game::*;

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Keeps each test's lines apart, by its thread.
struct Collector;

impl log::Log for Collector {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        LINES.with_borrow_mut(|lines| lines.push(format!("{} {}", record.level(), record.args())));
    }

    fn flush(&self) {}
}

#[test]
fn an_operator_sees_joins_drops_and_their_causes() {
    log::set_logger(&Collector).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
    let mut sim = start(LinkProfile::new(20 * MS));
    let now = sim.now();
    sim.server.receive(now, Peer(77), &[]).unwrap();
    sim.server.kick(Player(0)).unwrap();
    sim.run(SECOND).unwrap();
    let lines = LINES.take();
    let left = format!("INFO player 0 left: {}", Disconnect::Kicked);
    for expected in [
        "INFO player 0 joined",
        "DEBUG dropped a packet: Malformed",
        &left,
    ] {
        assert!(
            lines.iter().any(|line| line == expected),
            "no '{expected}' in {lines:?}"
        );
    }
}
