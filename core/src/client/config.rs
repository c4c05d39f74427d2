use crate::Error;
use crate::parts::{Playout, Smoothing};
use crate::reflect::settings;
use crate::schema::{Schema, Sizes};
use crate::time::{Micros, SECOND};
use crate::wire::{DEFAULT_PACKET_LIMIT, Limits, MAX_INPUTS, PACKET_LIMITS};
use crate::world::{Capacities, MAX_DEPTH};

settings! {
    /// A client's settings. The defaults suit a small game on a PC.
    ClientConfig {
        /// How many snapshots are kept, from 4 to 64. If a round trip is longer than they last,
        /// the server falls back to whole values.
        history: usize = 32,
        /// The most entities of one kind that this client holds.
        view: usize = 65_535,
        /// How many unconfirmed ticks can be replayed, from 2 to 256. Older ones are overwritten.
        prediction: usize = 64,
        /// The room for one tick of predicted state: one for each number in a field, and two for each
        /// entity. A tick that does not fit is always replayed.
        predicted_values: usize = 1024,
        /// For each kind, how many unconfirmed spawns and local entities can exist at once.
        spawns: usize = 64,
        /// The most bytes in a packet.
        packet_limit: usize = DEFAULT_PACKET_LIMIT,
        /// How many messages can wait, in each direction.
        message_queue: usize = 256,
        /// How many predicted effects can wait for the server's word.
        effect_queue: usize = 128,
        /// How corrections to predicted entities are hidden.
        smoothing: Smoothing = Smoothing::DEFAULT,
        /// How what late data changes about remote entities is hidden.
        remote_smoothing: Smoothing = Smoothing::REMOTE,
        /// How far past their newest state remote entities move on before they wait.
        max_extrapolation: Micros = Playout::MAX_EXTRAPOLATION,
        /// How long the server may be silent.
        timeout: Micros = 10 * SECOND,
        /// Steps every new tick twice, and keeps [`Finding`](crate::Finding)s.
        check_determinism: bool = false,
    }
}

impl ClientConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::require((4..=MAX_DEPTH).contains(&self.history), "history", "from 4 to 64")?;
        Error::require(self.view > 0, "view", "at least 1")?;
        Error::require((2..=MAX_INPUTS).contains(&self.prediction), "prediction", "from 2 to 256")?;
        Error::require(self.predicted_values <= 1 << 20, "predicted_values", "at most 2^20")?;
        Error::require(PACKET_LIMITS.contains(&self.packet_limit), "packet_limit", "from 128 to 16,384")?;
        Error::require((1..=16_384).contains(&self.message_queue), "message_queue", "from 1 to 16,384")?;
        Error::require((1..=16_384).contains(&self.effect_queue), "effect_queue", "from 1 to 16,384")?;
        Error::require(
            (0..=60 * SECOND).contains(&self.max_extrapolation),
            "max_extrapolation",
            "from 0 to 60 seconds",
        )?;
        Error::require(self.timeout > 0, "timeout", "above zero")
    }

    pub(super) const fn sizes(&self, schema: &Schema) -> Sizes {
        Sizes::new(schema, false, self.view, self.spawns)
    }

    pub(super) const fn capacities(&self) -> Capacities {
        Capacities {
            players: 1,
            history: self.history,
            messages: 0,
            effects: self.effect_queue,
            check_determinism: self.check_determinism,
        }
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            history: self.history as u8,
            view: self.view.min(65_535) as u16,
            packet_limit: self.packet_limit as u16,
        }
    }
}
