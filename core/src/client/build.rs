//! Making a client: its settings, the size of its storage, and its features.

use core::mem::MaybeUninit;

use super::clock::Clock;
use super::hooks::ClientHookList;
use super::prediction::Prediction;
use super::presentation::Presentation;
use super::replication::{News, Replica};
use super::state::Stage;
use super::stats::Counts;
use super::{Client, ClientConfig};
use crate::Error;
use crate::connection::{ClientEnd, Lanes, Status, Uplink, check_fit};
use crate::error::attempt;
use crate::features::list::{client_hooks, client_words};
use crate::features::state::{ClientState, Inboxes};
use crate::observer::Observed;
use crate::plan::{Outline, Plan, fail};
use crate::schema::{Schema, Uses};
use crate::storage::Storage;
use crate::time::Timeline;
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::world::{RECENT, World};

impl<'a> Client<'a> {
    /// A client whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub fn new(schema: &Schema, config: ClientConfig) -> Result<Self, Error> {
        let (limit, memory) =
            crate::windows::on_the_heap(config.message_limit, config.message_memory);
        let config = config.message_limit(limit).message_memory(memory);
        let hooks = client_hooks(uses(schema, &config));
        Self::build(schema, &try_outline(schema, config)?, hooks, Storage::Heap)
    }

    /// A client in the caller's block of [`words`](Self::words).
    ///
    /// ```
    /// use foretick::{Client, ClientConfig, Schema, Vec2, record};
    ///
    /// record! {
    ///     struct Command { thrust: Vec2 = vec2() }
    ///     struct Ship { pos: Vec2 = vec2() }
    /// }
    /// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE.capacity(8)]);
    /// const CONFIG: ClientConfig = ClientConfig::new().history(16).prediction(16).predicted_values(16);
    ///
    /// let mut block = [0; Client::words(&SCHEMA, &CONFIG)];
    /// let client = Client::new_in(&SCHEMA, CONFIG, &mut block)?;
    /// # Ok::<(), foretick::Error>(())
    /// ```
    #[inline(always)]
    pub fn new_in(
        schema: &Schema,
        config: ClientConfig,
        block: &'a mut [u64],
    ) -> Result<Self, Error> {
        let hooks = client_hooks(uses(schema, &config));
        Self::build(
            schema,
            &try_outline(schema, config)?,
            hooks,
            Storage::Block(block),
        )
    }

    /// For [`plan!`](crate::plan!). In a `const`, its panic fails the build.
    #[doc(hidden)]
    pub const fn outline(schema: &Schema, config: ClientConfig) -> Outline<ClientConfig> {
        match try_outline(schema, config) {
            Ok(outline) => outline,
            Err(error) => fail(&error),
        }
    }

    /// As [`new_in`](Self::new_in), with less flash and less stack: the client is made in its
    /// `place`, which may be a `static`.
    #[inline(always)]
    pub fn planned_in<'p>(
        plan: &Plan<ClientConfig>,
        place: &'p mut MaybeUninit<Self>,
        block: &'a mut [u64],
    ) -> Result<&'p mut Self, Error> {
        let outline = &plan.outline;
        let storage = &mut Storage::Block(block);
        let clock = prepare(outline, storage)?;
        let client = Self::assemble_in(place, outline, clock, storage);
        client.world.layout.load(&plan.compiled, outline.hash);
        client.start(outline, client_hooks(outline.uses), storage);
        Ok(client)
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ClientConfig) -> usize {
        let uses = uses(schema, config);
        count_words(schema, uses, &resolve(schema, uses, *config)) as usize
    }

    #[inline(never)]
    fn build(
        schema: &Schema,
        outline: &Outline<ClientConfig>,
        hooks: ClientHookList,
        mut storage: Storage<'a>,
    ) -> Result<Self, Error> {
        let clock = prepare(outline, &storage)?;
        let mut client = Self::assemble(outline, clock, &mut storage);
        let layout = &mut client.world.layout;
        layout.compile(schema, outline.hash, &outline.sizes);
        check_fit(&layout.compiled(), outline.packet_limit)?;
        client.start(outline, hooks, &mut storage);
        Ok(client)
    }

    /// Safe code cannot help passing the client over the stack once. In a function of its own, that
    /// room is given back before play needs it.
    #[inline(never)]
    fn assemble_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        outline: &Outline<ClientConfig>,
        clock: Clock,
        storage: &mut Storage<'a>,
    ) -> &'p mut Self {
        place.write(Self::assemble(outline, clock, storage))
    }

    /// A client that has neither its schema nor its features yet.
    #[inline(never)]
    fn assemble(outline: &Outline<ClientConfig>, clock: Clock, storage: &mut Storage<'a>) -> Self {
        let Outline { config, sizes, .. } = outline;
        Self {
            config: *config,
            connection: ClientEnd::new(),
            uplink: Uplink::new(config.ticks_in_flight(sizes.tick_rate), storage),
            lanes: Lanes::default(),
            timeline: Timeline::default(),
            clock,
            replica: Replica::new(sizes, config.receipts(), storage),
            world: World::new(sizes, &config.capacities(), storage),
            prediction: Prediction::new(sizes, config.prediction, storage),
            presentation: Presentation::new(sizes, config.reports(outline.uses), storage),
            hooks: ClientHookList::new(),
            features: ClientState::default(),
            inboxes: Inboxes::default(),
            observer: Observed::NOBODY,
            meter: Observed::NOBODY,
            stage: Stage::Idle,
            news: News::default(),
            ticks_due: 0,
            has_new_input: false,
            owes_hiding: false,
            message_packets: 0,
            farewell: None,
            reported: Status::Connecting,
            stats: Counts::default(),
        }
    }

    fn start(
        &mut self,
        outline: &Outline<ClientConfig>,
        hooks: ClientHookList,
        storage: &mut Storage<'a>,
    ) {
        self.hooks = hooks;
        for at in 0..self.hooks.len() {
            self.hooks[at].build(self, &outline.sizes, storage);
        }
        self.prediction.inputs.release(&self.world.layout);
    }
}

/// Checks the caller's storage, and makes the one part that can fail.
fn prepare(outline: &Outline<ClientConfig>, storage: &Storage) -> Result<Clock, Error> {
    storage.check(outline.words)?;
    Clock::new(outline.sizes.tick_rate)
}

#[inline(always)]
const fn try_outline(
    schema: &Schema,
    config: ClientConfig,
) -> Result<Outline<ClientConfig>, Error> {
    let hash = attempt!(schema.hash());
    attempt!(config.check());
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

/// The features that the schema and the settings turn on.
#[inline(always)]
const fn uses(schema: &Schema, config: &ClientConfig) -> Uses {
    schema
        .uses
        .with(Uses::PREDICTED_SPAWNS, config.spawns > 0)
        .with(Uses::CHECKER, config.check_determinism)
        .with(Uses::SILENCE, config.silent_after > 0)
        .with(Uses::TIME_SCALE, config.follows_time_scale)
        .with(Uses::INSTANT, config.instant)
        .with(
            Uses::SHAPED_SMOOTHING,
            config.smoothing.is_shaped() || config.remote_smoothing.is_shaped(),
        )
        .with(Uses::LONG_HISTORY, config.history > 2 * RECENT)
}

/// Works out the windows, for the longest round trip that memory allows.
#[inline(never)]
const fn resolve(schema: &Schema, uses: Uses, config: ClientConfig) -> ClientConfig {
    let least = count_words(schema, uses, &config.resolved(schema, LEAST_ROUND_TRIP));
    let mut resolved = config.resolved(schema, config.max_round_trip);
    while resolved.max_round_trip > LEAST_ROUND_TRIP
        && is_too_large(count_words(schema, uses, &resolved), least)
    {
        resolved = config.resolved(schema, resolved.max_round_trip / 2);
    }
    resolved
}

const fn count_words(schema: &Schema, uses: Uses, config: &ClientConfig) -> u64 {
    let sizes = &config.sizes(schema);
    World::size(sizes, &config.capacities())
        + Uplink::size(config.ticks_in_flight(sizes.tick_rate))
        + Replica::size(sizes, config.receipts())
        + Prediction::size(sizes, config.prediction)
        + Presentation::size(sizes, config.reports(uses))
        + client_words(uses, sizes, config)
}
