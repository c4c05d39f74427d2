//! Making a client: its settings, the size of its storage, and its features.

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
use crate::plan::{Plan, fail};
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
        Self::build(&try_plan(schema, config)?, hooks, Storage::Heap)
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
        Self::build(&try_plan(schema, config)?, hooks, Storage::Block(block))
    }

    /// For a `const`, and then for [`planned_in`](Self::planned_in).
    ///
    /// # Panics
    ///
    /// If the schema or a setting cannot work, which in a `const` fails the build.
    pub const fn plan<'s>(schema: &'s Schema, config: ClientConfig) -> Plan<'s, ClientConfig> {
        match try_plan(schema, config) {
            Ok(plan) => plan,
            Err(error) => fail(&error),
        }
    }

    /// As [`new_in`](Self::new_in), with less flash.
    #[inline(always)]
    pub fn planned_in(plan: &Plan<ClientConfig>, block: &'a mut [u64]) -> Result<Self, Error> {
        Self::build(plan, client_hooks(plan.uses), Storage::Block(block))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ClientConfig) -> usize {
        let uses = uses(schema, config);
        count_words(schema, uses, &resolve(schema, uses, *config)) as usize
    }

    #[inline(never)]
    fn build(
        plan: &Plan<ClientConfig>,
        hooks: ClientHookList,
        mut storage: Storage<'a>,
    ) -> Result<Self, Error> {
        let &Plan {
            schema,
            hash,
            config,
            uses,
            ref sizes,
            words,
        } = plan;
        storage.check(words)?;
        let storage = &mut storage;
        // With no early return among them, the parts are made in place and not on the stack.
        let clock = Clock::new(schema.tick_rate)?;
        let mut client = Self {
            config,
            connection: ClientEnd::new(),
            uplink: Uplink::new(config.ticks_in_flight(schema), storage),
            lanes: Lanes::default(),
            timeline: Timeline::default(),
            clock,
            replica: Replica::new(sizes, config.receipts(), storage),
            world: World::new(sizes, &config.capacities(), storage),
            prediction: Prediction::new(sizes, config.prediction, storage),
            presentation: Presentation::new(sizes, config.reports(uses), storage),
            hooks,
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
            too_large: None,
            reported: Status::Connecting,
            stats: Counts::default(),
        };
        for at in 0..client.hooks.len() {
            client.hooks[at].build(&mut client, sizes, storage);
        }
        client.world.layout.compile(schema, hash, sizes);
        check_fit(&client.world.layout, config.packet_limit)?;
        client.prediction.inputs.release(&client.world.layout);
        Ok(client)
    }
}

#[inline(always)]
const fn try_plan<'s>(
    schema: &'s Schema,
    config: ClientConfig,
) -> Result<Plan<'s, ClientConfig>, Error> {
    let hash = attempt!(schema.hash());
    attempt!(config.check());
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
        + Uplink::size(config.ticks_in_flight(schema))
        + Replica::size(sizes, config.receipts())
        + Prediction::size(sizes, config.prediction)
        + Presentation::size(sizes, config.reports(uses))
        + client_words(uses, sizes, config)
}
