//! The points at which a world calls its features. Both sides have the same.

use super::{MessageHeader, Rows, Slot, World};
use crate::bit_rows::BitRows;
use crate::ids::TableSlot;
use crate::schema::Kind;
use crate::{Entity, Error, Player, Vec3};

/// Shows a function each long field's bytes.
pub(crate) type Long<'l> = &'l dyn Fn(&mut dyn FnMut(&[u8]));

/// A message that the game is sending.
#[derive(Clone, Copy)]
pub(crate) struct Draft<'d> {
    pub kind: &'d Kind,
    /// Writes the words of its fields.
    pub fill: &'d dyn Fn(&mut [i32]),
    pub long: Long<'d>,
    /// Others get it too, so one player's lack of room must not make it fail.
    pub is_shared: bool,
}

/// Shows a function some state of the entity in a slot, as its word for each cell.
pub(crate) type States<'s> = &'s dyn Fn(TableSlot, &mut dyn FnMut(&dyn Fn(usize) -> i32));

/// Some cells of one entity, each with a word.
pub(crate) type Replacements = heapless::Vec<(u16, i32), 7>;

pub(crate) type WorldHookList = heapless::Vec<&'static &'static dyn WorldHooks, 12>;

/// A feature that adds these keeps its state in [`World::features`].
#[allow(unused_variables, reason = "the defaults do nothing")]
pub(crate) trait WorldHooks: Sync {
    /// A player has taken that row.
    fn join(&self, world: &mut World, row: usize) {}

    /// Whether the coming step should first be run as a trial, which is thrown away.
    fn wants_trial(&self, world: &World) -> bool {
        false
    }

    /// A step or one of the game's hooks is about to run.
    fn begin_work(&self, world: &mut World) {}

    /// It has run, and nothing is rounded yet.
    fn end_work(&self, world: &mut World, succeeded: bool) {}

    /// What the game has done so far is to last.
    fn commit(&self, world: &mut World) {}

    /// What the game has done since the last commit is taken back.
    fn abort(&self, world: &mut World) {}

    /// Finds the index and fills the slot for a spawn of that player's, if the feature has a say in
    /// it.
    fn spawn(
        &self,
        world: &mut World,
        kind: &Kind,
        owner: Player,
    ) -> Option<Result<(usize, Slot), Error>> {
        None
    }

    /// The entity in that slot is about to be removed.
    fn despawn(&self, world: &mut World, at: TableSlot) {}

    /// Queues a message for those whom its header names, if it is of a sort that the feature carries.
    fn send(
        &self,
        world: &mut World,
        header: MessageHeader,
        draft: Draft,
    ) -> Option<Result<(), Error>> {
        None
    }

    /// The slot for a handle that a client made, and that the table does not know.
    fn find(&self, world: &World, entity: Entity) -> Option<TableSlot> {
        None
    }

    /// The `nth` of the players whose input is known although they have no row, by their numbers.
    fn guest(&self, world: &World, nth: usize) -> Option<Guest> {
        None
    }

    /// For each player and slot of a switchable kind, whether they predict its entity.
    fn predicting<'w>(&self, world: &'w World) -> Option<&'w BitRows<'w>> {
        None
    }

    /// On the server, the player's team.
    fn team(&self, world: &World, player: Player) -> Option<u8> {
        None
    }

    /// How entities of a relative kind are placed.
    fn anchors(&self) -> Option<&'static dyn Anchors> {
        None
    }
}

/// Another player, as a client knows them.
#[derive(Clone, Copy)]
pub(crate) struct Guest {
    pub player: Player,
    pub is_guess: bool,
    /// The entity and the first of its cells that hold their input.
    pub input: (TableSlot, usize),
}

/// An entity of a [relative](Kind::is_relative) kind may have an *anchor*: another entity, from
/// which its position is measured. The stages know no more than that.
pub(crate) trait Anchors: Sync {
    fn anchor(&self, world: &World, at: TableSlot) -> Entity;

    /// Where the entity is in the world.
    fn position(&self, world: &World, at: TableSlot) -> Vec3;

    /// Measures its pose from its anchor, which was measured from the `old` one.
    fn convert(&self, world: &mut World, at: TableSlot, old: Entity);

    /// The words that put it in the world's terms, if all entities have these `states`.
    fn resolve(&self, world: &World, at: TableSlot, states: States) -> Replacements;

    /// Its count of teleports in `rows`, without those that were only a change of anchor.
    fn jumps(&self, world: &World, at: TableSlot, rows: Rows) -> i32;
}
