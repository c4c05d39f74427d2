//! A place for each feature's state, which is empty unless the feature is on. The engine holds
//! these structs and never looks inside.

use super::{
    attachment, big_messages, checker, effects, instant, interest, levels, messages,
    nearby_prediction, predicted_spawns, relayed_inputs, rewind, teams, time_scale, unreliable,
    watched,
};

use crate::connection::Reliable;

/// What the game's calls on a world reach.
#[derive(Default)]
pub(crate) struct WorldState<'a> {
    pub big_messages: Option<big_messages::BigOutbox<'a>>,
    pub checker: Option<checker::Checker<'a>>,
    pub effects: Option<effects::Raised<'a>>,
    pub interest: Option<interest::Viewpoints<'a>>,
    pub levels: Option<levels::Level<'a>>,
    pub messages: Option<messages::Outbox<'a>>,
    pub nearby_prediction: Option<nearby_prediction::Predictors<'a>>,
    pub predicted_spawns: Option<predicted_spawns::SpawnCounts<'a>>,
    pub relayed_inputs: Option<relayed_inputs::Relays<'a>>,
    pub rewind: Option<rewind::Sights<'a>>,
    pub teams: Option<teams::Teams<'a>>,
}

#[derive(Default)]
pub(crate) struct ClientState<'a> {
    pub attachment: Option<attachment::Riders<'a>>,
    pub big_messages: Option<big_messages::TooLarge>,
    pub effects: Option<effects::Predicted<'a>>,
    pub instant: Option<instant::Provisional<'a>>,
    pub messages: Option<messages::Deliveries<'a>>,
    pub rewind: Option<rewind::Picture>,
    pub is_silent: bool,
    pub time_scale: Option<time_scale::Change>,
    pub watched: Option<watched::Watched<'a>>,
}

#[derive(Default)]
pub(crate) struct ServerState<'a> {
    pub attachment: Option<attachment::Families<'a>>,
    pub effects: Option<effects::Witnesses<'a>>,
    pub interest: Option<interest::Interest<'a>>,
    pub levels: Option<levels::Loaders<'a>>,
    pub teams: Option<teams::Sight<'a>>,
    pub time_scale: Option<time_scale::Wishes>,
    /// In a restored match, until when seats wait for their players.
    #[cfg(feature = "record")]
    pub expected_until: Option<crate::Micros>,
}

/// One connection's lanes.
#[derive(Default)]
pub(crate) struct LaneStates<'a> {
    pub effects: Option<Reliable<'a>>,
    pub messages: Option<Reliable<'a>>,
    pub big_messages: Option<big_messages::Transfers<'a>>,
    pub unreliable: Option<unreliable::Unreliable<'a>>,
}

/// What the lanes of all of a side's connections share.
#[derive(Default)]
pub(crate) struct Inboxes<'a> {
    pub big_messages: Option<big_messages::BigMessages<'a>>,
}
