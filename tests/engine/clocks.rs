//! Clocks that are set back, that differ, or that count in fractions of a microsecond.

use crate::game::*;

/// Two sides on a link with no delay, each with a clock for updates and one for arrivals.
struct Pair {
    server: Server<'static>,
    client: Client<'static>,
    rules: Rules,
    time: Micros,
    /// What each side's clocks read at time zero.
    server_clocks: [Micros; 2],
    client_clocks: [Micros; 2],
}

impl Pair {
    fn new() -> Self {
        Self {
            server: Server::new(&SCHEMA, ServerConfig::new()).unwrap(),
            client: Client::new(&SCHEMA, ClientConfig::new()).unwrap(),
            rules: rules(nothing),
            time: 0,
            server_clocks: [1_800_000_000 * SECOND; 2],
            client_clocks: [500 * SECOND; 2],
        }
    }

    fn run(&mut self, duration: Micros) -> Result<(), Error> {
        let mut buffer = [0; DEFAULT_PACKET_LIMIT];
        for _ in 0..duration / (10 * MS) {
            self.time += 10 * MS;
            self.client
                .update(self.client_clocks[0] + self.time, &mut self.rules)?;
            while let Some(packet) = self.client.poll_packet(&mut buffer)? {
                self.server
                    .receive(self.server_clocks[1] + self.time, Peer(0), packet)?;
            }
            self.server
                .update(self.server_clocks[0] + self.time, &mut self.rules)?;
            while let Some((_, packet)) = self.server.poll_packet(&mut buffer)? {
                self.client
                    .receive(self.client_clocks[1] + self.time, packet)?;
            }
        }
        Ok(())
    }
}

#[test]
fn a_clock_that_is_set_back_costs_no_time() {
    for back in [300 * MS, 60 * SECOND, 86_400 * SECOND] {
        for (server_back, client_back) in [(back, 0), (0, back), (back, back)] {
            let mut pair = Pair::new();
            pair.run(3 * SECOND).unwrap();
            let tick = pair.server.world().tick();
            for _ in 0..3 {
                pair.server_clocks = pair.server_clocks.map(|it| it - server_back);
                pair.client_clocks = pair.client_clocks.map(|it| it - client_back);
                pair.run(5 * SECOND).unwrap();
            }
            let stats = pair.client.stats();
            assert!((448..=450).contains(&(pair.server.world().tick() - tick)));
            assert_eq!((pair.client.player(), stats.resyncs), (Some(Player(0)), 0));

            let [on_server, on_client] =
                [pair.server_clocks[0], pair.client_clocks[0]].map(|it| it + pair.time);
            assert!((0..=TICK).contains(&(pair.server.next_tick_at().unwrap() - on_server)));
            assert!((0..=2 * TICK).contains(&(pair.client.next_tick_at().unwrap() - on_client)));
            assert!(
                (pair.client.server_time(on_client).unwrap() - pair.server.time(on_server)).abs()
                    < 20 * MS
            );
        }
    }
}

#[test]
fn two_clocks_on_one_side_are_named() {
    for apart in [-400 * SECOND, 400 * SECOND] {
        for (server_apart, client_apart) in [(apart, 0), (0, apart)] {
            let mut pair = Pair::new();
            pair.server_clocks[1] += server_apart;
            pair.client_clocks[1] += client_apart;
            let error = pair.run(SECOND).unwrap_err();
            assert!(
                matches!(error, Error::TwoClocks { seconds: 399..=400 }),
                "{error}"
            );
        }
    }
}

#[test]
fn an_update_for_each_tick_runs_one_tick_however_its_time_was_rounded() {
    for rate in [7, 30, 60, 128, 144, 240] {
        for round in [f64::floor, f64::round, f64::ceil] {
            let mut server = Server::new(&schema_at(rate), ServerConfig::new().players(1)).unwrap();
            let mut last = None;
            for frame in 0..1000 {
                server
                    .update(
                        round(f64::from(frame) * 1e6 / f64::from(rate)) as Micros,
                        &mut nothing,
                    )
                    .unwrap();
                let tick = server.world().tick();
                assert!(
                    last.replace(tick).is_none_or(|last| tick == last + 1),
                    "{rate} Hz, frame {frame}"
                );
            }
        }
    }
}
