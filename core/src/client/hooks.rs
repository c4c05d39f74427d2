//! The points at which a client calls its features, in the order in which a frame reaches them.

use super::prediction::GivenInput;
use super::presentation::{Entry, Move};
use super::{Client, Event};
use crate::Error;
use crate::features::state::ClientState;
use crate::schema::Sizes;
use crate::storage::Storage;
use crate::wire::{DownHeader, Welcome};
use crate::world::{Draft, MessageHeader};

pub(crate) const MAX_CLIENT_HOOKS: usize = 18;
/// A reference to a reference takes half the RAM.
pub(crate) type ClientHookList = heapless::Vec<&'static &'static dyn ClientHooks, MAX_CLIENT_HOOKS>;

/// A feature keeps its state in [`Client::features`], and what the game's calls need in the
/// world's.
#[allow(unused_variables, reason = "the defaults do nothing")]
pub(crate) trait ClientHooks: Sync {
    /// Takes the feature's storage, and adds its lane and its hooks in the world if it has those.
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {}

    fn begin_session(&self, client: &mut Client, welcome: &Welcome) {}

    /// A sound packet has come, of a snapshot that `follows` the newest before it by so many.
    fn receive(&self, client: &mut Client, header: &DownHeader, follows: i64) {}

    /// Queues a message, if it is of a sort that the feature carries. Returns whether there was
    /// room.
    fn send(
        &self,
        client: &mut Client,
        header: MessageHeader,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        None
    }

    /// The game has given an input. It is in the prediction's scratch row, and the one before is
    /// still the current one.
    fn set_input(&self, client: &mut Client, has_press: bool) {}

    /// The last frame's events are dropped, and so is what they were about.
    fn begin_frame(&self, client: &mut Client) {}

    /// Entities have come into the table, left it or changed hands. Its slots are not yet saved.
    fn adopt(&self, client: &mut Client) {}

    /// What is on the screen of an entity has moved to another index.
    fn move_drawn(&self, client: &mut Client, moved: Move) {}

    /// The world has all that the server has sent.
    fn after_news(&self, client: &mut Client) {}

    /// The world was reset to the server's state, and the replay is about to begin.
    fn roll_back(&self, client: &mut Client) {}

    /// The newest tick has been given its input, and maybe a press that has `waited` for so many ticks.
    fn store_input(&self, client: &mut Client, waited: Option<i64>) {}

    /// The world has the input for a step.
    fn before_step(&self, client: &mut Client, given: GivenInput) {}

    /// A step has run, and its result is about to be kept for comparing.
    fn after_step(&self, client: &mut Client) {}

    /// The frame's ticks have run. To have one more step run only to be drawn, give the world its
    /// tick and input.
    fn begin_look_ahead(&self, client: &mut Client) -> Option<GivenInput> {
        None
    }

    /// That step has run, and is about to be undone.
    fn end_look_ahead(&self, client: &mut Client, succeeded: bool) {}

    /// The table's counts after that step.
    fn ahead<'f>(&self, features: &'f ClientState) -> Option<&'f [i32]> {
        None
    }

    fn before_drawing(&self, client: &mut Client) {}

    /// Every drawn value has been worked out. This may change them, and add events.
    fn after_drawing(&self, client: &mut Client) {}

    /// The frame is over. An error here is its result, and undoes nothing.
    fn end_frame(&self, client: &mut Client) -> Result<(), Error> {
        Ok(())
    }

    /// The event for an entry that the feature added.
    fn event<'c>(&self, client: &'c Client, entry: &Entry) -> Option<Event<'c>> {
        None
    }
}
