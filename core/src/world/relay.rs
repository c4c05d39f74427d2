//! Players' inputs as the step reads them.
//!
//! An entity of a [`WithInputs`](crate::Predict::WithInputs) kind carries its owner's input for the coming tick in
//! cells of its own. So the input reaches just the clients that predict the entity, and costs bytes only as it changes.

use super::{Role, Rows, World};
use crate::ids::{Owner, TableSlot};
use crate::schema::Group;
use crate::{AnyRecord, Error, Player};

impl World<'_> {
    /// A player's input for this tick. A client knows its own, and those of the players whose entities it
    /// predicts [`WithInputs`](crate::Predict::WithInputs).
    pub fn input<I: AnyRecord>(&self, player: Player) -> Result<I, Error> {
        self.layout.find(&I::DECLARED, Group::Input)?;
        let mut words = self.input_words(player)?;
        Ok(I::read_fields(&mut || words.next().unwrap_or(0), &[]))
    }

    /// Whether a player's input for this tick has not come, so that their last one stands in for it.
    pub fn is_guess(&self, player: Player) -> Result<bool, Error> {
        match self.relayed(player) {
            Some(relayed) => Ok(relayed.get(0, 0) != 0),
            None => Ok(self.players.rows[self.player_row(player)?].is_guess != 0),
        }
    }

    /// The players whose input is known here: all on the server.
    pub fn players(&self) -> impl Iterator<Item = Player> {
        let others = self
            .relays()
            .filter_map(|at| self.table.slots()[at].owner.player());
        self.players
            .present()
            .map(|row| self.me.player().unwrap_or(Player(row as u16)))
            .chain(others)
    }

    pub(crate) fn input_words(&self, player: Player) -> Result<impl Iterator<Item = i32>, Error> {
        let counts = match self.relayed(player) {
            Some(relayed) => relayed.after(1),
            None => Rows::of_one(self.players.input(self.player_row(player)?)),
        };
        Ok(self
            .layout
            .declared_input()
            .iter()
            .enumerate()
            .map(move |(at, cell)| cell.word(counts.get(at, 0))))
    }

    fn relays(&self) -> impl Iterator<Item = TableSlot> {
        self.relays[..self.relay_count].iter().copied()
    }

    /// On a client, the cells that hold another player's input.
    pub(super) fn relayed(&self, player: Player) -> Option<Rows<'_>> {
        let at = self
            .relays()
            .find(|&at| self.table.slots()[at].owner == Owner::of(player))?;
        let kind = self.kind_at(at);
        Some(
            self.table
                .count_rows(kind)
                .after(self.layout.relay_cell(kind)?)
                .only(kind.table.index(at)),
        )
    }

    /// Finds an entity for each other player whose input a client knows.
    pub(crate) fn list_relays(&mut self) {
        self.relay_count = 0;
        for at in self.table.stepped().take(if self.relays.is_empty() {
            0
        } else {
            usize::MAX
        }) {
            let slot = self.table.slots()[at];
            let is_another = slot
                .owner
                .player()
                .is_some_and(|owner| slot.owner != self.me && self.relayed(owner).is_none());
            if slot.is_alive()
                && slot.role() == Role::Predicted
                && self.kind_at(at).relays_input()
                && is_another
            {
                self.relays[self.relay_count] = at;
                self.relay_count += 1;
            }
        }
    }

    /// Gives an entity's cells its owner's `input` for the coming tick.
    pub(crate) fn relay(&mut self, at: TableSlot, is_guess: bool, input: &[i32]) {
        let kind = *self.kind_at(at);
        let Some(first) = self.layout.relay_cell(&kind) else {
            return;
        };
        let counts = core::iter::once(is_guess.into()).chain(input.iter().copied());
        for ((cell, count), number) in self.layout.cells(&kind)[first..]
            .iter()
            .zip(counts)
            .zip(first..)
        {
            self.table
                .set_count(cell, kind.table.word(number, kind.table.index(at)), count);
        }
    }

    /// After a client's step, turns other players' inputs into guesses for the next: held, with no press or motion.
    pub(crate) fn hold_relayed(&mut self) {
        for nth in 0..if self.relays.is_empty() {
            0
        } else {
            usize::MAX
        } {
            let Some(at) = self.table.nth_stepped(nth) else {
                break;
            };
            let kind = *self.kind_at(at);
            let Some(first) = self.layout.relay_cell(&kind) else {
                continue;
            };
            let counted = self
                .layout
                .declared_input()
                .iter()
                .zip(first + 1..)
                .filter(|(cell, _)| cell.is_counted());
            for (number, count) in counted.map(|(_, number)| (number, 0)).chain([(first, 1)]) {
                self.table.set_count(
                    &self.layout.cells(&kind)[number],
                    kind.table.word(number, kind.table.index(at)),
                    count,
                );
            }
        }
    }
}
