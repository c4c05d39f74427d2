use super::sights::{InWorld, Sights, read_sight};
use crate::Player;
use crate::schema::{SUBTICKS, Sizes};
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::Storage;
use crate::time::{SECOND, SnapshotNumber, TickNumber};
use crate::world::World;

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Sights::size(sizes, config.players, ticks_to_keep(sizes, config))
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &server.config;
        server.world.features.rewind = Some(Sights::new(
            sizes,
            config.players,
            ticks_to_keep(sizes, config),
            storage,
        ));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn give_input(
        &self,
        Server { world, config, .. }: &mut Server,
        player: Player,
        given: Option<TickNumber>,
    ) {
        let furthest = config.max_rewind * i64::from(world.layout.tick_rate) * SUBTICKS / SECOND;
        read_sight(world, player.index(), given.unwrap_or(world.tick), furthest);
    }

    /// Keeps the tick, if the snapshots do not have every one.
    fn after_step(&self, server: &mut Server) {
        let World {
            features,
            layout,
            table,
            tick,
            ..
        } = &mut server.world;
        let Some(Sights { ticks, .. }) = features.rewind.as_mut().filter(|it| it.ticks.depth > 0)
        else {
            return;
        };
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
