use super::sights::{InWorld, Sights, read_sight};
use crate::schema::{SUBTICKS, Sizes};
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::Storage;
use crate::time::{SECOND, SnapshotNumber, TickNumber};
use crate::wire::Lag;
use crate::world::World;
use crate::{Player, Random};

/// In snapshots.
const LOT_EVERY: i64 = 4;

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Sights::size(
            sizes,
            config.players,
            ticks_to_keep(sizes, config),
            reach(sizes, config),
        )
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &server.config;
        server.world.features.rewind = Some(Sights::new(
            sizes,
            config.players,
            ticks_to_keep(sizes, config),
            reach(sizes, config),
            storage,
        ));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn give_input(
        &self,
        Server { world, config, .. }: &mut Server,
        player: Player,
        pressed: Option<TickNumber>,
    ) {
        let furthest = config.max_rewind * i64::from(world.layout.tick_rate) * SUBTICKS / SECOND;
        read_sight(
            world,
            player.index(),
            pressed.unwrap_or(world.tick),
            furthest,
        );
        let lag = world.lag(player.index());
        if let (Some(sights), Some(_)) = (&mut world.features.rewind, pressed) {
            sights.press_lags[player.index()] = lag;
        }
    }

    /// Tells a client that records how far back one of the players in its view was drawing, so that a
    /// kill-cam can show their picture. One who has pressed comes first, and the rest go by lot.
    fn scoped(&self, Server { world, seats, .. }: &mut Server, player: Player) {
        let seat = &mut seats.all[player.index()];
        let is_wanted = seat
            .connection
            .session()
            .is_some_and(|it| it.limits.is_observed);
        let Some(sights) = world.features.rewind.as_ref().filter(|_| is_wanted) else {
            return;
        };
        let snapshot = world.history.newest.0;
        let owners = seat
            .scope
            .entities()
            .filter_map(|entity| world.owner(entity));
        let lags = owners.map(|player| {
            let at_press = sights.press_lags[player.index()];
            Lag {
                player,
                subticks: if at_press > 0 {
                    at_press
                } else {
                    world.lag(player.index())
                },
                is_of_press: at_press > 0,
            }
        });
        let lot = |player: Player| {
            Random::new(snapshot as u64)
                .fork(player.0.into())
                .next_u64()
        };
        seat.lag = lags
            .filter(|lag| lag.is_of_press || lag.subticks > 0 && snapshot % LOT_EVERY == 0)
            .max_by_key(|lag| (lag.is_of_press, lot(lag.player)));
    }

    fn end_snapshot(&self, server: &mut Server) {
        if let Some(sights) = &mut server.world.features.rewind {
            sights.press_lags.fill(0);
        }
    }

    /// Notes who is in the tick, and keeps its values if the snapshots do not have every one.
    fn after_step(&self, server: &mut Server) {
        let World {
            features,
            layout,
            table,
            tick,
            ..
        } = &mut server.world;
        let Some(Sights { ticks, roll, .. }) = &mut features.rewind else {
            return;
        };
        roll.call(layout, table, *tick);
        if ticks.depth == 0 {
            return;
        }
        ticks.advance(SnapshotNumber(tick.0));
        for kind in layout.kinds() {
            let used = table.used(kind);
            table
                .count_rows(kind)
                .copy_into(&used, ticks.snapshot_mut(0), &kind.history);
            ticks.follow_occupants(table, kind);
            ticks.hold(kind.history.slots_of(&used), 0);
        }
    }
}

const fn ticks_to_keep(sizes: &Sizes, config: &ServerConfig) -> usize {
    if config.send_interval > 1 {
        config.ticks_to_rewind(sizes.tick_rate) + 3
    } else {
        0
    }
}

/// A rewind may blend from a snapshot or two before its moment.
const fn reach(sizes: &Sizes, config: &ServerConfig) -> usize {
    config.ticks_to_rewind(sizes.tick_rate) + 2 * config.send_interval as usize + 1
}
