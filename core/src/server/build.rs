//! Making a server: its settings, the size of its storage, and its features.

use super::hooks::ServerHookList;
use super::seats::Seats;
use super::snapshots::Snapshots;
use super::tempo::Tempo;
use super::wanted::Wanted;
use super::{Seat, Server, ServerConfig, Stage, seeds};
use crate::Error;
use crate::connection::{Drops, check_fit};
use crate::error::attempt;
use crate::features::list::{server_hooks, server_words};
use crate::features::state::{Inboxes, ServerState};
use crate::observer::Observed;
use crate::plan::{Plan, fail};
use crate::schema::{Schema, Uses};
use crate::storage::{Buf, Storage};
use crate::time::{SendInterval, TickNumber, Timeline};
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::world::World;

/// The code that a server's features bring with them. For a `const` schema, no other is linked.
struct Linked {
    hooks: ServerHookList,
    give_defaults: Option<GiveDefaults>,
}

type GiveDefaults = fn(&mut World, &Schema) -> Result<(), Error>;

#[inline(always)]
fn link(uses: Uses) -> Linked {
    Linked {
        hooks: server_hooks(uses),
        give_defaults: uses
            .has(Uses::DEFAULTS)
            .then_some(|world, schema| world.give_defaults(schema)),
    }
}

impl<'a> Server<'a> {
    /// A server whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub fn new(schema: &Schema, config: ServerConfig) -> Result<Self, Error> {
        let linked = link(uses(schema, &config));
        let plan = &try_plan(schema, config.on_the_heap(schema))?;
        let seats = (0..plan.config.players).map(|_| Seat::default()).collect();
        Self::build(plan, linked, Storage::Heap, Buf::owned(seats))
    }

    /// A server in the caller's storage: a block of [`words`](Self::words), and a seat for each
    /// player.
    #[inline(always)]
    pub fn new_in(
        schema: &Schema,
        config: ServerConfig,
        block: &'a mut [u64],
        seats: &'a mut [Seat<'a>],
    ) -> Result<Self, Error> {
        let linked = link(uses(schema, &config));
        Self::build(
            &try_plan(schema, config)?,
            linked,
            Storage::Block(block),
            Buf::Borrowed(seats),
        )
    }

    /// For a `const`, and then for [`planned_in`](Self::planned_in).
    ///
    /// # Panics
    ///
    /// If the schema or a setting cannot work, which in a `const` fails the build.
    pub const fn plan<'s>(schema: &'s Schema, config: ServerConfig) -> Plan<'s, ServerConfig> {
        match try_plan(schema, config) {
            Ok(plan) => plan,
            Err(error) => fail(&error),
        }
    }

    /// As [`new_in`](Self::new_in), with less flash.
    #[inline(always)]
    pub fn planned_in(
        plan: &Plan<ServerConfig>,
        block: &'a mut [u64],
        seats: &'a mut [Seat<'a>],
    ) -> Result<Self, Error> {
        Self::build(
            plan,
            link(plan.uses),
            Storage::Block(block),
            Buf::Borrowed(seats),
        )
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ServerConfig) -> usize {
        let uses = uses(schema, config);
        count_words(schema, uses, &resolve(schema, uses, *config)) as usize
    }

    fn build(
        plan: &Plan<ServerConfig>,
        linked: Linked,
        mut storage: Storage<'a>,
        mut seats: Buf<'a, Seat<'a>>,
    ) -> Result<Self, Error> {
        let &Plan {
            schema,
            hash,
            config,
            ref sizes,
            words,
            ..
        } = plan;
        let Linked {
            hooks,
            give_defaults,
        } = linked;
        Error::require(
            seats.len() == config.players,
            "the number of seats",
            "equal to the setting `players`",
        )?;
        storage.check(words)?;
        let storage = &mut storage;
        seats.fill_with(|| Seat::new(sizes, &config, storage));
        let tempo = Tempo::new(schema.tick_rate)?;
        let mut server = Self {
            config,
            seats: Seats::new(seats, &config, storage),
            world: World::new(sizes, &config.capacities(sizes), storage),
            snapshots: Snapshots::new(sizes, storage),
            wanted: Wanted::new(sizes, config.players, storage),
            hooks,
            features: ServerState::default(),
            inboxes: Inboxes::default(),
            observer: Observed::NOBODY,
            timeline: Timeline::default(),
            tempo,
            last_update: None,
            now: 0,
            stage: Stage::Idle,
            ticks_due: 0,
            messages_heard: 0,
            drops: Drops::default(),
        };
        for at in 0..server.hooks.len() {
            server.hooks[at].build(&mut server, sizes, storage);
        }
        let world = &mut server.world;
        world.layout.compile(schema, hash, sizes);
        check_fit(&world.layout, config.packet_limit)?;
        world.tick = TickNumber(config.start_tick);
        seeds::seed_from_settings(world, &config);
        world.send_interval = SendInterval(config.send_interval);
        world.history.newest = world.send_interval.last_snapshot(world.tick);
        world.history.space_by(world.send_interval);
        world.spawn_singletons()?;
        give_defaults.map_or(Ok(()), |give| give(world, schema))?;
        #[cfg(feature = "std")]
        server.seed_from_system()?;
        Ok(server)
    }
}

/// The features that the schema and the settings turn on.
#[inline(always)]
const fn uses(schema: &Schema, config: &ServerConfig) -> Uses {
    schema
        .uses
        .with(Uses::PREDICTED_SPAWNS, true)
        .with(Uses::CHECKER, config.check_determinism)
        .with(Uses::LEVELS, config.levels)
        .with(Uses::TEAMS, config.teams > 0)
}

#[inline(always)]
const fn try_plan<'s>(
    schema: &'s Schema,
    config: ServerConfig,
) -> Result<Plan<'s, ServerConfig>, Error> {
    let hash = attempt!(schema.hash());
    attempt!(config.resolved(schema, config.max_round_trip).check());
    let uses = uses(schema, &config);
    let config = resolve(schema, uses, config);
    Ok(Plan {
        schema,
        hash,
        config,
        uses,
        sizes: config.sizes(schema),
        words: count_words(schema, uses, &config),
    })
}

/// Works out the windows, for the longest round trip that memory allows.
const fn resolve(schema: &Schema, uses: Uses, config: ServerConfig) -> ServerConfig {
    let least = count_words(schema, uses, &config.resolved(schema, LEAST_ROUND_TRIP));
    let mut resolved = config.resolved(schema, config.max_round_trip);
    while resolved.max_round_trip > LEAST_ROUND_TRIP
        && is_too_large(count_words(schema, uses, &resolved), least)
    {
        resolved = config.resolved(schema, resolved.max_round_trip / 2);
    }
    resolved
}

const fn count_words(schema: &Schema, uses: Uses, config: &ServerConfig) -> u64 {
    let sizes = &config.sizes(schema);
    World::size(sizes, &config.capacities(sizes))
        + Seats::size(config)
        + config.players as u64 * Seat::size(sizes, config)
        + Snapshots::size(sizes)
        + Wanted::size(sizes, config.players)
        + server_words(uses, sizes, config)
}
