use super::inputs::Patience;
use crate::Error;
use crate::error::{attempt, require};
use crate::reflect::settings;
use crate::schema::{Schema, Sizes, drawn_time_shift};
use crate::storage::{larger, smaller};
use crate::time::{MILLISECOND, Micros, SECOND, Tick};
use crate::windows::{
    AUTO, DEFAULT_MESSAGE_QUEUE, DEFAULT_ROUND_TRIP, MAX_BACKLOG, Small, backlog_for,
    check_big_messages, check_round_trip, message_limit, or_auto, ticks_in,
};
use crate::wire::{DEFAULT_PACKET_LIMIT, MAX_PARTS, PACKET_LIMITS, PressTimeout};
use crate::world::{Capacities, MAX_DEPTH};

/// As the setting [`seed`](field@ServerConfig::seed): a new one for each match.
pub const AUTO_SEED: u32 = u32::MAX - 1;

settings! {
    /// A server's settings. The defaults suit a small game.
    ServerConfig {
        /// How many players can be in the match.
        players: usize = 16,
        /// Ticks from one snapshot to the next.
        send_interval: u8 = 1,
        /// How many snapshots are kept to code against, from 4 to 16,384. By default they last for
        /// `max_round_trip`. More are kept if `max_rewind` needs them.
        history: usize = AUTO,
        /// The longest round trip to size `history` and `backlog` for, up to 4 seconds.
        max_round_trip: Micros = DEFAULT_ROUND_TRIP,
        /// The most entities of one kind that one client sees. The highest priorities win.
        view: usize = 65_535,
        /// How near to a player an entity with a position comes into view. It leaves 10% further
        /// out.
        radius: f32 = f32::INFINITY,
        /// How many entities can be [revealed](crate::World::reveal) to one player at once. By
        /// default it is 32, or none for a server in a block of the caller's.
        reveals: usize = AUTO,
        /// The most bytes in a packet, from 32 to 16,384. A session uses the lower of its two
        /// sides'.
        packet_limit: usize = DEFAULT_PACKET_LIMIT,
        /// The bytes for one client in one snapshot. What does not fit waits, by accumulated
        /// priority. What the client owns or predicts is always sent.
        budget: usize = 8 * DEFAULT_PACKET_LIMIT,
        /// How many messages can wait for each player, in each direction.
        message_queue: usize = DEFAULT_MESSAGE_QUEUE,
        /// The most bytes of long text and bytes in one message, in either direction, up to 32 MiB.
        /// It is rounded up to whole KiB. By default it is 1 MiB, or 16 KiB in a block of the
        /// caller's.
        message_limit: usize = AUTO,
        /// The bytes for all big messages on their way, in each direction, up to 256 MiB. By
        /// default it is 8 MiB, or in a block of the caller's the least, which is room for two of
        /// the largest.
        message_memory: usize = AUTO,
        /// How many messages a player can fall behind before they are disconnected, up to 32,768.
        /// By default it is a `message_queue` for each 250 ms of `max_round_trip`, or two if that
        /// queue was made smaller.
        backlog: usize = AUTO,
        /// The most messages of one player that are heard in one tick. The rest wait.
        messages_per_tick: usize = 16,
        /// How many effects can be raised from one snapshot to the next. Those of entities that no
        /// player sees get only half of that room. By default it is 512 and one more for each
        /// entity, or 256 in a block of the caller's.
        effect_queue: usize = AUTO,
        /// How far back a player can claim to have been looking.
        max_rewind: Micros = 500 * MILLISECOND,
        /// How long a player may be silent.
        timeout: Micros = 10 * SECOND,
        /// How long a player whose connection has broken stays in the match, to carry on over a new
        /// one: up to ten minutes. Their client waits as long. It is zero by default, and then
        /// `timeout` alone counts.
        hold_seat: Micros = 0,
        /// How long a silent player's last input is held. Then all but its angles and latched
        /// fields is let go.
        input_timeout: Micros = 500 * MILLISECOND,
        /// How late a press may be and still act, from 0.1 to 25 seconds. It is rounded up to a tenth.
        /// A trigger's release acts however late it is.
        press_timeout: Micros = 2 * SECOND,
        /// Seeds [`World::random`](crate::World::random). Clients are told it. By default each
        /// match has a new one: from the system, or in a simulated `Match` from that one's seed.
        seed: u32 = AUTO_SEED,
        /// Seeds [`World::secret_random`](crate::World::secret_random), for a test that must
        /// repeat. With zero, each match has a new secret of 128 bits, from the same source as
        /// `seed`.
        secret_seed: u64 = 0,
        /// How many teams there are, up to 255.
        teams: usize = 0,
        /// Has each player see all that any member of their team sees.
        team_sight: bool = false,
        /// Whether the game has levels, which players take time to load.
        levels: bool = false,
        /// The tick before the first.
        start_tick: Tick = 0,
        /// Steps every tick twice, and keeps [`Finding`](crate::Finding)s.
        check_determinism: bool = false,
    }
}

impl ServerConfig {
    /// The least that serves this schema well to so many players up to that round trip, for a
    /// device with little memory. It goes with [`ClientConfig::small`](crate::ClientConfig::small).
    pub const fn small(schema: &Schema, players: usize, round_trip: Micros) -> Self {
        let small = Small::new(schema, round_trip);
        Self::new()
            .players(players)
            .max_round_trip(round_trip)
            .history(small.history)
            .max_rewind(round_trip.saturating_add(100 * MILLISECOND))
            .packet_limit(small.packet_limit)
            .budget(larger(small.snapshot_bytes, 32))
            .message_queue(Small::MESSAGES)
            .effect_queue(Small::EFFECTS)
    }

    pub(crate) const fn check(&self) -> Result<(), Error> {
        require!(
            self.players >= 1 && self.players <= 16_384,
            "players",
            "from 1 to 16,384",
        );
        require!(
            self.send_interval >= 1 && self.send_interval <= 60,
            "send_interval",
            "from 1 to 60",
        );
        require!(
            self.history >= 4 && self.history <= MAX_DEPTH,
            "history",
            "from 4 to 16,384",
        );
        attempt!(check_round_trip(self.max_round_trip));
        attempt!(check_big_messages(self.message_limit, self.message_memory));
        require!(self.teams <= 255, "teams", "at most 255");
        require!(
            self.teams > 0 || !self.team_sight,
            "teams",
            "above zero for `team_sight`"
        );
        require!(self.view > 0, "view", "at least 1");
        require!(self.reveals <= 65_535, "reveals", "at most 65,535");
        require!(self.radius > 0.0, "radius", "above zero");
        require!(
            self.packet_limit >= *PACKET_LIMITS.start()
                && self.packet_limit <= *PACKET_LIMITS.end(),
            "packet_limit",
            "from 32 to 16,384",
        );
        require!(
            self.messages_per_tick > 0,
            "messages_per_tick",
            "at least 1",
        );
        require!(self.budget >= 32, "budget", "at least 32 bytes");
        require!(
            self.message_queue >= 2 && self.message_queue <= 16_384,
            "message_queue",
            "from 2 to 16,384",
        );
        require!(
            self.backlog >= self.message_queue && self.backlog <= MAX_BACKLOG,
            "backlog",
            "from `message_queue` to 32,768",
        );
        require!(self.input_timeout >= 0, "input_timeout", "zero or more");
        require!(
            self.press_timeout >= SECOND / 10 && self.press_timeout <= 25 * SECOND,
            "press_timeout",
            "from 0.1 to 25 seconds",
        );
        require!(
            self.effect_queue >= 1 && self.effect_queue <= 65_535,
            "effect_queue",
            "from 1 to 65,535",
        );
        require!(
            self.max_rewind >= 0 && self.max_rewind <= 60 * SECOND,
            "max_rewind",
            "from 0 to 60 seconds",
        );
        require!(
            self.hold_seat >= 0 && self.hold_seat <= crate::connection::LONGEST_HOLD,
            "hold_seat",
            "from 0 to 600 seconds",
        );
        require!(self.timeout > 0, "timeout", "above zero");
        require!(
            self.start_tick >= 0 && self.start_tick <= u32::MAX as i64,
            "start_tick",
            "from 0 to 2^32",
        );
        Ok(())
    }

    /// These settings with the more generous defaults of a server that has a heap.
    #[cfg(feature = "alloc")]
    pub(crate) fn on_the_heap(self, schema: &Schema) -> Self {
        /// The effects' fields may take 16 MiB.
        const MOST_EFFECT_CELLS: usize = 4 << 20;
        let sizes = self.sizes(schema);
        let most_effects = (MOST_EFFECT_CELLS / sizes.message_cells.max(1)).min(65_535);
        let (limit, memory) = crate::windows::on_the_heap(self.message_limit, self.message_memory);
        self.reveals(or_auto(self.reveals, 32, 0, usize::MAX))
            .effect_queue(or_auto(
                self.effect_queue,
                512 + sizes.table.slots,
                0,
                most_effects,
            ))
            .message_limit(limit)
            .message_memory(memory)
    }

    /// These settings with each that is [`AUTO`] worked out, for that round trip.
    pub(crate) const fn resolved(mut self, schema: &Schema, round_trip: Micros) -> Self {
        self.max_round_trip = round_trip;
        self.message_limit = message_limit(self.message_limit);
        self.message_memory = or_auto(self.message_memory, 0, 0, 0);
        self.reveals = or_auto(self.reveals, 0, 0, 0);
        self.effect_queue = or_auto(self.effect_queue, 256, 0, usize::MAX);
        self.history = or_auto(
            self.history,
            self.snapshots_in_round_trip(schema.tick_rate),
            32,
            MAX_DEPTH,
        );
        // One step may send a whole queue and one more for each player, all of it to everybody.
        let one_step = self.message_queue.saturating_add(self.players);
        let least = if self.players > self.message_queue {
            self.message_queue
        } else {
            one_step
        };
        self.backlog = or_auto(
            self.backlog,
            backlog_for(self.message_queue, round_trip),
            least,
            MAX_BACKLOG,
        );
        self
    }

    pub(crate) fn patience(&self, tick_rate: u32) -> Patience {
        Patience {
            hold: self.input_timeout.saturating_mul(tick_rate.into()) / SECOND,
            press: PressTimeout::new(self.press_timeout).ticks(tick_rate),
            is_paused: false,
        }
    }

    const fn snapshots_in_round_trip(&self, tick_rate: u32) -> usize {
        ticks_in(self.max_round_trip, tick_rate) / larger(self.send_interval as usize, 1) + 4
    }

    /// How many snapshots can await their acknowledgement. A `history` that was made short keeps
    /// this small too.
    pub(crate) const fn snapshots_in_flight(&self, tick_rate: u32) -> usize {
        if tick_rate == 0 {
            0
        } else if self.is_short() {
            self.history
        } else {
            larger(
                smaller(
                    self.snapshots_in_round_trip(tick_rate),
                    self.history.saturating_mul(2),
                ),
                16,
            )
        }
    }

    /// How many of those snapshots' packets.
    pub(crate) const fn packets_in_flight(&self, tick_rate: u32) -> usize {
        let snapshots = self.snapshots_in_flight(tick_rate);
        // A client may have a far lower packet limit than the server, so by default there is room
        // for the most packets that a snapshot can have.
        let each = if self.is_short() {
            smaller(2 + self.budget / larger(self.packet_limit, 1), MAX_PARTS)
        } else {
            MAX_PARTS
        };
        if snapshots == 0 {
            0
        } else {
            larger(snapshots * each, MAX_PARTS)
        }
    }

    /// For how many ticks to come a player's input is kept.
    pub(crate) const fn input_ticks(&self, tick_rate: u32) -> usize {
        let second = if self.is_short() {
            smaller(tick_rate as usize, self.history)
        } else {
            tick_rate as usize
        };
        if tick_rate == 0 {
            0
        } else {
            larger(second / 2, 8)
        }
    }

    /// How many answers to peers without a seat can wait.
    pub(crate) const fn replies(&self) -> usize {
        if self.is_short() {
            smaller(self.players, 16)
        } else {
            16
        }
    }

    /// Whether both the round trip and the history were made short, to save memory.
    const fn is_short(&self) -> bool {
        self.max_round_trip < DEFAULT_ROUND_TRIP && self.history < 32
    }

    pub(crate) const fn sizes(&self, schema: &Schema) -> Sizes {
        Sizes::new(schema, true, self.view, 0)
    }

    /// How many ticks back a rewind can reach.
    pub(crate) const fn ticks_to_rewind(&self, tick_rate: u32) -> usize {
        // No input can claim to look back further than its cell counts, and as much more as
        // it came late.
        let late = self.press_timeout.saturating_mul(tick_rate as i64) / SECOND;
        let claimable =
            ((256 << drawn_time_shift(tick_rate)) + 8_usize).saturating_add(late as usize);
        smaller(
            (self.max_rewind.saturating_mul(tick_rate as i64) / SECOND) as usize,
            claimable,
        )
    }

    pub(crate) const fn capacities(&self, sizes: &Sizes) -> Capacities {
        let snapshots =
            self.ticks_to_rewind(sizes.tick_rate) / larger(self.send_interval as usize, 1);
        Capacities {
            players: self.players,
            history: smaller(larger(self.history, snapshots + 2), MAX_DEPTH),
            trail_ticks: 0,
            trail_values: 0,
        }
    }
}
