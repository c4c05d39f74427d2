use crate::Error;
use crate::error::{attempt, require};
use crate::parts::{Playout, Smoothing};
use crate::reflect::settings;
use crate::schema::{Layout, Schema, Sizes, Uses};
use crate::storage::{larger, smaller};
use crate::time::{MILLISECOND, Micros, SECOND};
use crate::windows::{
    AUTO, DEFAULT_MESSAGE_QUEUE, DEFAULT_ROUND_TRIP, Small, backlog_for, check_big_messages,
    check_round_trip, message_limit, or_auto, ticks_in,
};
use crate::wire::{DEFAULT_PACKET_LIMIT, Limits, MAX_LEAD, MessageLimit, PACKET_LIMITS};
use crate::world::{Capacities, MAX_DEPTH};

settings! {
    /// A client's settings. The defaults suit a small game on a PC.
    ClientConfig {
        /// How many snapshots are kept, from 4 to 16,384. By default they last for
        /// `max_round_trip`. If a round trip is longer than they last, the server sends values in
        /// place of differences.
        history: usize = AUTO,
        /// The longest round trip to size the other settings for, up to 4 seconds.
        max_round_trip: Micros = DEFAULT_ROUND_TRIP,
        /// The most entities of one kind that this client holds.
        view: usize = 65_535,
        /// How many unconfirmed ticks can be replayed, from 2 to 1,024. Older ones are overwritten.
        /// By default they last for `max_round_trip`.
        prediction: usize = AUTO,
        /// The room for one tick of predicted state: one for each number in a field, and two for
        /// each entity. By default it holds the whole schema, within 16 MiB for all ticks. A tick
        /// that does not fit is compared by a checksum, without tolerances or details.
        predicted_values: usize = AUTO,
        /// For each kind, how many unconfirmed spawns and local entities can exist at once.
        /// By default it is 512 for each second of `max_round_trip`.
        spawns: usize = AUTO,
        /// The most bytes in a packet, from 32 to 16,384. A session uses the lower of its two
        /// sides'.
        packet_limit: usize = DEFAULT_PACKET_LIMIT,
        /// How many messages can wait, in each direction.
        message_queue: usize = DEFAULT_MESSAGE_QUEUE,
        /// The most bytes of long text and bytes in one message, in either direction, up to 32 MiB.
        /// It is rounded up to whole KiB. By default it is 1 MiB, or 16 KiB in a block of the
        /// caller's.
        message_limit: usize = AUTO,
        /// The bytes for all big messages on their way, in each direction, up to 256 MiB. By
        /// default it is 8 MiB, or in a block of the caller's the least, which is room for the
        /// largest.
        message_memory: usize = AUTO,
        /// How many predicted effects can wait for the server's word.
        /// By default it is 512 for each second of `max_round_trip`.
        effect_queue: usize = AUTO,
        /// An effect that comes this much later than the link explains, as after an outage, is stale
        /// and is not reported.
        effect_timeout: Micros = 2 * SECOND,
        /// How corrections to predicted entities are hidden.
        smoothing: Smoothing = Smoothing::DEFAULT,
        /// How what late data changes about remote entities is hidden.
        remote_smoothing: Smoothing = Smoothing::REMOTE,
        /// How far past their newest state remote entities move on before they wait.
        max_extrapolation: Micros = Playout::MAX_EXTRAPOLATION,
        /// Shows input on the frame in which it is given, by drawing from a provisional step of the
        /// coming tick. The step then runs up to once more in each frame, with `is_replay` set, and
        /// nothing else comes of that.
        instant: bool = false,
        /// How long input waits before this client's own step sees it, up to 400 ms. It predicts
        /// that much less far ahead, so there is less to correct.
        input_delay: Micros = 0,
        /// Lets that delay grow with the round trip, up to this.
        max_input_delay: Micros = 0,
        /// How long the server may be silent.
        timeout: Micros = 10 * SECOND,
        /// After so long with no word from the server, and three quarters of a second at the least,
        /// the client reports that it is silent. With zero it does not.
        silent_after: Micros = SECOND,
        /// Foresees pauses and changes of the time scale. Without this, a client is corrected at
        /// those, and all through a pause.
        follows_time_scale: bool = true,
        /// Steps every new tick twice, and keeps [`Finding`](crate::Finding)s.
        check_determinism: bool = false,
    }
}

impl ClientConfig {
    /// The least that plays this schema well up to that round trip, for a device with little
    /// memory.
    ///
    /// Four messages can wait, and a quarter of the largest kind's capacity can be unconfirmed
    /// spawns. It neither reports silence nor follows the time scale. Change any setting afterwards.
    pub const fn small(schema: &Schema, round_trip: Micros) -> Self {
        let small = Small::new(schema, round_trip);
        Self::new()
            .max_round_trip(round_trip)
            .history(small.history)
            .prediction(small.prediction)
            .spawns(small.spawns)
            .packet_limit(small.packet_limit)
            .message_queue(Small::MESSAGES)
            .effect_queue(Small::EFFECTS)
            .silent_after(0)
            .follows_time_scale(false)
    }

    /// Inlined, so that settings which are constants leave no check in a firmware.
    #[inline(always)]
    pub(crate) const fn check(&self) -> Result<(), Error> {
        require!(
            self.history == AUTO || (self.history >= 4 && self.history <= MAX_DEPTH),
            "history",
            "from 4 to 16,384",
        );
        attempt!(check_round_trip(self.max_round_trip));
        attempt!(check_big_messages(self.message_limit, self.message_memory));
        require!(self.view > 0, "view", "at least 1");
        require!(
            self.prediction == AUTO
                || (self.prediction >= 2 && self.prediction <= MAX_LEAD as usize),
            "prediction",
            "from 2 to 1,024",
        );
        require!(
            self.predicted_values == AUTO || self.predicted_values <= 1 << 20,
            "predicted_values",
            "at most 2^20",
        );
        require!(
            self.packet_limit >= *PACKET_LIMITS.start()
                && self.packet_limit <= *PACKET_LIMITS.end(),
            "packet_limit",
            "from 32 to 16,384",
        );
        require!(
            self.message_queue >= 1 && self.message_queue <= 16_384,
            "message_queue",
            "from 1 to 16,384",
        );
        require!(
            self.effect_queue == AUTO || (self.effect_queue >= 1 && self.effect_queue <= 16_384),
            "effect_queue",
            "from 1 to 16,384",
        );
        require!(
            self.max_extrapolation >= 0 && self.max_extrapolation <= 60 * SECOND,
            "max_extrapolation",
            "from 0 to 60 seconds",
        );
        require!(
            self.effect_timeout >= 0 && self.effect_timeout <= 3600 * SECOND,
            "effect_timeout",
            "from 0 to an hour",
        );
        let is_short = self.input_delay >= 0
            && self.input_delay <= 400 * MILLISECOND
            && self.max_input_delay >= 0
            && self.max_input_delay <= 400 * MILLISECOND;
        require!(
            is_short,
            "input_delay or max_input_delay",
            "from 0 to 400 ms",
        );
        require!(self.timeout > 0, "timeout", "above zero");
        Ok(())
    }

    /// These settings with each that is [`AUTO`] worked out, for that round trip.
    pub(crate) const fn resolved(mut self, schema: &Schema, round_trip: Micros) -> Self {
        let ticks = ticks_in(round_trip, schema.tick_rate);
        let unconfirmed = (round_trip.saturating_mul(512) / SECOND) as usize;
        self.max_round_trip = round_trip;
        self.message_limit = message_limit(self.message_limit);
        self.message_memory = or_auto(self.message_memory, 0, 0, 0);
        self.history = or_auto(self.history, ticks + 4, 32, MAX_DEPTH);
        self.prediction = or_auto(self.prediction, ticks, 64, MAX_LEAD as usize);
        self.spawns = or_auto(self.spawns, unconfirmed, 64, usize::MAX);
        self.effect_queue = or_auto(self.effect_queue, unconfirmed, 128, 16_384);
        let most_values = smaller((4 << 20) / larger(self.prediction, 1), 1 << 20);
        let values = if self.predicted_values == AUTO {
            self.sizes(schema).predicted_values
        } else {
            0
        };
        self.predicted_values = or_auto(self.predicted_values, values, 0, most_values);
        self
    }

    /// For how many ticks it remembers when their packet left.
    pub(crate) const fn ticks_in_flight(&self, tick_rate: u32) -> usize {
        if self.is_short() {
            larger(self.prediction, ticks_in(self.max_round_trip, tick_rate))
        } else {
            larger(self.prediction.saturating_mul(2), 128)
        }
    }

    /// Of how many snapshots it remembers which packets came.
    pub(crate) const fn receipts(&self) -> usize {
        if self.is_short() {
            self.history
        } else {
            usize::MAX
        }
    }

    /// Whether both the round trip and the prediction were made short, to save memory.
    const fn is_short(&self) -> bool {
        self.max_round_trip < DEFAULT_ROUND_TRIP && self.prediction < 64
    }

    /// How many messages can be on their way, in each direction.
    pub(crate) const fn backlog(&self) -> usize {
        if self.message_queue < DEFAULT_MESSAGE_QUEUE {
            self.message_queue
        } else {
            backlog_for(self.message_queue, self.max_round_trip)
        }
    }

    pub(crate) const fn sizes(&self, schema: &Schema) -> Sizes {
        Sizes::new(schema, false, self.view, self.spawns)
    }

    /// How many messages and effects one frame can report.
    pub(crate) const fn reports(&self, uses: Uses) -> usize {
        if uses.has(Uses::MESSAGES) || uses.has(Uses::EFFECTS) {
            self.backlog()
        } else {
            0
        }
    }

    pub(crate) const fn capacities(&self) -> Capacities {
        Capacities {
            players: 1,
            history: self.history,
            trail_ticks: self.prediction,
            trail_values: self.predicted_values,
        }
    }

    pub(crate) fn limits(&self, layout: &Layout, is_observed: bool) -> Limits {
        Limits {
            is_observed,
            history: self.history as u16,
            view: self.view.min(65_535) as u16,
            packet_limit: self.packet_limit as u16,
            message_limit: MessageLimit::new(self.message_limit, layout),
        }
    }
}
