//! The calls by which a step learns who is playing, and what their inputs are.

use super::{Guest, PlayerRow, Rows, World};
use crate::ids::Owner;
use crate::schema::{AnyRecord, Group};
use crate::time::TickNumber;
use crate::{Error, Player};

impl World<'_> {
    /// A player's input for this tick. A client knows its own, and those of the players whose
    /// entities it predicts [`WithInputs`](crate::Predict::WithInputs).
    pub fn input<I: AnyRecord>(&self, player: Player) -> Result<I, Error> {
        self.layout.find::<I>(Group::Input)?;
        let mut words = self.input_words(player)?;
        Ok(I::read_fields(&mut || words.next().unwrap_or(0), &[]))
    }

    /// Whether a player's input for this tick has not come, so that their last one stands in for
    /// it.
    pub fn is_guess(&self, player: Player) -> Result<bool, Error> {
        match self.guest(player) {
            Some(guest) => Ok(guest.is_guess),
            None => Ok(self.players.rows[self.player_row(player)?].is_guess != 0),
        }
    }

    /// The players whose input is known here, by their numbers: all on the server.
    pub fn players(&self) -> impl Iterator<Item = Player> {
        let seated = self
            .players
            .present()
            .map(|row| self.me.player().unwrap_or(Player(row as u16)));
        let guests = || {
            (0..)
                .map_while(|nth| self.nth_guest(nth))
                .map(|guest| guest.player)
        };
        let is_before_me = |guest: &Player| Some(*guest) < self.me.player();
        guests()
            .take_while(is_before_me)
            .chain(seated)
            .chain(guests().skip_while(is_before_me))
    }

    pub(crate) fn input_words(&self, player: Player) -> Result<impl Iterator<Item = i32>, Error> {
        let counts = match self.guest(player) {
            Some(Guest {
                input: (at, first), ..
            }) => {
                let kind = self.kind_at(at);
                self.table
                    .count_rows(kind)
                    .after(first)
                    .only(kind.table.index(at))
            }
            None => Rows::of_one(self.players.input(self.player_row(player)?)),
        };
        let cells = self.layout.declared_input().iter().enumerate();
        Ok(cells.map(move |(at, cell)| cell.word(counts.get(at, 0))))
    }

    fn nth_guest(&self, nth: usize) -> Option<Guest> {
        self.hooks.iter().find_map(|hooks| hooks.guest(self, nth))
    }

    /// What a client knows of another player.
    pub(crate) fn guest(&self, player: Player) -> Option<Guest> {
        if self.is_server() || self.me == Owner::of(player) {
            return None;
        }
        (0..)
            .map_while(|nth| self.nth_guest(nth))
            .find(|guest| guest.player == player)
    }

    pub(crate) fn join(&mut self, row: usize) {
        self.players.rows[row] = PlayerRow {
            is_present: 1,
            ..PlayerRow::default()
        };
        self.layout
            .clear_row(self.layout.input(), self.players.input_mut(row));
        self.tell(|hooks, world| hooks.join(world, row));
    }

    /// Notes for which tick a player's input, or its press, was `given`.
    pub(crate) fn date_input(&mut self, row: usize, given: TickNumber) {
        let late = u8::try_from(self.tick - given);
        self.players.rows[row].press_late = late.unwrap_or(PlayerRow::LATE_UNKNOWN);
    }
}
