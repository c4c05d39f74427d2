//! The state that the game's step works on, the same on the server and on a client.

mod access;
mod attachment;
mod big;
mod checker;
mod commit;
mod game;
mod handles;
mod history;
mod items;
mod lifecycle;
mod lookup;
mod messages;
mod place;
mod players;
mod queue;
mod relay;
mod rewind;
mod sample;
mod secret;
mod state;
mod table;
mod trail;
mod transaction;
mod viewpoint;
mod visit;

pub(crate) use attachment::MAX_CHAIN;
pub use attachment::Pose;
pub(crate) use big::{BigMessages, BigRoom, Demand, Long};
pub use checker::Finding;
pub(crate) use commit::{Everything, Stepped};
pub use game::{Game, Work};
pub(crate) use game::{Resumable, run_all};
pub(crate) use history::{History, MAX_DEPTH, RECENT, ages_past};
pub(crate) use items::is_another_item;
#[cfg(feature = "unstable-bindings")]
pub(crate) use lifecycle::Spawn;
pub use messages::To;
pub use place::Place;
use place::Spot;
#[cfg(feature = "record")]
pub(crate) use players::PlayerRow;
pub use queue::Payload;
pub(crate) use queue::{MessageHeader, MessageQueue};
pub use rewind::Past;
pub(crate) use rewind::{Picture, drawn_time_shift};
pub(crate) use sample::{Blended, Rows, Sample, Scalar, for_blended, read_entity};
pub use secret::SecretRandom;
pub(crate) use state::Capacities;
pub use state::World;
pub use table::Role;
pub(crate) use table::{Slot, Table};
pub(crate) use trail::{Entries, Entry, Recorded, Trail};
