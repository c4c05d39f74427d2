//! Making a server: its settings, the size of its storage, and its features.

use core::mem::MaybeUninit;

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
use crate::plan::{Outline, Plan, fail};
use crate::schema::{Schema, Uses};
use crate::storage::{Buf, Storage};
use crate::time::{SendInterval, TickNumber, Timeline};
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::wire::Memo;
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
        let outline = &try_outline(schema, config.on_the_heap(schema))?;
        let seats = (0..outline.config.players)
            .map(|_| Seat::default())
            .collect();
        Self::build(schema, outline, linked, Storage::Heap, Buf::owned(seats))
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
            schema,
            &try_outline(schema, config)?,
            linked,
            Storage::Block(block),
            Buf::Borrowed(seats),
        )
    }

    /// For [`plan!`](crate::plan!). In a `const`, its panic fails the build.
    #[doc(hidden)]
    pub const fn outline(schema: &Schema, config: ServerConfig) -> Outline<ServerConfig> {
        match try_outline(schema, config) {
            Ok(outline) => outline,
            Err(error) => fail(&error),
        }
    }

    /// As [`new_in`](Self::new_in), with less flash and less stack: the server is made in its
    /// `place`, which may be a `static`.
    #[inline(always)]
    pub fn planned_in<'p>(
        plan: &Plan<ServerConfig>,
        place: &'p mut MaybeUninit<Self>,
        block: &'a mut [u64],
        seats: &'a mut [Seat<'a>],
    ) -> Result<&'p mut Self, Error> {
        let outline = &plan.outline;
        let storage = &mut Storage::Block(block);
        let seats = Buf::Borrowed(seats);
        let tempo = prepare(outline, storage, seats.len())?;
        let server = Self::assemble_in(place, outline, tempo, seats, storage);
        server.world.layout.load(&plan.compiled, outline.hash);
        server.start(outline, link(outline.uses), plan.schema, storage)?;
        Ok(server)
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ServerConfig) -> usize {
        let uses = uses(schema, config);
        count_words(schema, uses, &resolve(schema, uses, *config)) as usize
    }

    fn build(
        schema: &Schema,
        outline: &Outline<ServerConfig>,
        linked: Linked,
        mut storage: Storage<'a>,
        seats: Buf<'a, Seat<'a>>,
    ) -> Result<Self, Error> {
        let tempo = prepare(outline, &storage, seats.len())?;
        let mut server = Self::assemble(outline, tempo, seats, &mut storage);
        let layout = &mut server.world.layout;
        layout.compile(schema, outline.hash, &outline.sizes);
        check_fit(&layout.compiled(), outline.packet_limit)?;
        server.start(outline, linked, Some(schema), &mut storage)?;
        Ok(server)
    }

    /// Safe code cannot help passing the server over the stack once. In a function of its own, that
    /// room is given back before play needs it.
    #[inline(never)]
    fn assemble_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        outline: &Outline<ServerConfig>,
        tempo: Tempo,
        seats: Buf<'a, Seat<'a>>,
        storage: &mut Storage<'a>,
    ) -> &'p mut Self {
        place.write(Self::assemble(outline, tempo, seats, storage))
    }

    /// A server that has neither its schema nor its features yet.
    #[inline(never)]
    fn assemble(
        outline: &Outline<ServerConfig>,
        tempo: Tempo,
        mut seats: Buf<'a, Seat<'a>>,
        storage: &mut Storage<'a>,
    ) -> Self {
        let Outline { config, sizes, .. } = outline;
        let sharing = if storage.is_heap() { config.players } else { 0 };
        seats.fill_with(|| Seat::new(sizes, config, storage));
        Self {
            config: *config,
            seats: Seats::new(seats, config, storage),
            world: World::new(sizes, &config.capacities(sizes), storage),
            snapshots: Snapshots::new(sizes, storage),
            wanted: Wanted::new(sizes, config.players, storage),
            memo: Memo::new(sizes, sharing, storage),
            hooks: ServerHookList::new(),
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
        }
    }

    fn start(
        &mut self,
        Outline { config, sizes, .. }: &Outline<ServerConfig>,
        linked: Linked,
        schema: Option<&Schema>,
        storage: &mut Storage<'a>,
    ) -> Result<(), Error> {
        self.hooks = linked.hooks;
        for at in 0..self.hooks.len() {
            self.hooks[at].build(self, sizes, storage);
        }
        let world = &mut self.world;
        world.tick = TickNumber(config.start_tick);
        seeds::seed_from_settings(world, config);
        world.send_interval = SendInterval(config.send_interval);
        world.history.newest = world.send_interval.last_snapshot(world.tick);
        world.history.space_by(world.send_interval);
        world.spawn_singletons()?;
        if let (Some(give_defaults), Some(schema)) = (linked.give_defaults, schema) {
            give_defaults(world, schema)?;
        }
        #[cfg(feature = "std")]
        self.seed_from_system()?;
        Ok(())
    }
}

/// Checks what the caller gave, and makes the one part that can fail.
fn prepare(
    outline: &Outline<ServerConfig>,
    storage: &Storage,
    seats: usize,
) -> Result<Tempo, Error> {
    Error::require(
        seats == outline.config.players,
        "the number of seats",
        "equal to the setting `players`",
    )?;
    storage.check(outline.words)?;
    Tempo::new(outline.sizes.tick_rate)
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
const fn try_outline(
    schema: &Schema,
    config: ServerConfig,
) -> Result<Outline<ServerConfig>, Error> {
    let hash = attempt!(schema.hash());
    attempt!(config.resolved(schema, config.max_round_trip).check());
    let uses = uses(schema, &config);
    let config = resolve(schema, uses, config);
    Ok(Outline {
        hash,
        config,
        uses,
        sizes: config.sizes(schema),
        words: count_words(schema, uses, &config),
        packet_limit: config.packet_limit,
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
