//! The state that the game's step works on, the same on the server and on a client.

mod access;
mod blended;
mod commit;
mod game;
mod handles;
mod history;
mod hooks;
mod lifecycle;
mod lookup;
mod order;
mod place;
mod players;
mod presses;
mod queue;
mod sample;

mod inputs;
mod loops;
mod random;
mod secret;
mod slot;
mod state;
mod table;
mod trail;
mod transaction;
mod undoable;
mod visits;
mod work;

pub(crate) use blended::{Blended, Scalar, for_blended};
pub(crate) use commit::{Everything, Stepped, Writable};
pub use game::{Game, Work};
pub(crate) use game::{Resumable, run_all};
pub(crate) use history::{History, MAX_DEPTH, Neighbours, RECENT, Ring, ages_past};
pub(crate) use hooks::{
    Anchors, Draft, Guest, Long, Replacements, States, WorldHookList, WorldHooks,
};
#[cfg(feature = "unstable-bindings")]
pub(crate) use lifecycle::Spawn;
pub use place::Place;
pub(crate) use place::Spot;
pub(crate) use players::PlayerRow;
pub(crate) use presses::{Keys, MAX_PRESSES, Presses, is_of_press, is_release};
pub use queue::Payload;
pub(crate) use queue::{MessageHeader, MessageQueue};
pub use random::SecretRandom;
pub(crate) use sample::{Rows, Sample, Spin, read_entity};
pub use slot::Role;
pub(crate) use slot::Slot;
pub(crate) use state::Capacities;
pub use state::World;
pub(crate) use table::Table;
pub(crate) use trail::{Entries, Entry, Recorded, Trail};
pub(crate) use transaction::Phase;
pub(crate) use undoable::Undoable;
