//! Players whose input the server gives.

use super::Server;
use super::stats::Counted;
use crate::connection::Standing;
use crate::schema::{Group, write_row};
use crate::{AnyRecord, Disconnect, Error, Player};

impl Server<'_> {
    /// Seats a player who has no connection. [`Game::on_join`](crate::Game::on_join) runs next
    /// tick, and [`kick`](Self::kick) removes them. Messages to them are dropped, and a rewind
    /// gives them the present.
    pub fn add_bot(&mut self) -> Result<Player, Error> {
        let mut seats = self.seats.all.iter_mut().zip(0..);
        let (seat, number) = seats
            .find(|(seat, _)| seat.connection.is_free())
            .ok_or(Error::Refused(Disconnect::ServerFull))?;
        seat.connection.is_bot = true;
        seat.connection.state = Standing::Arriving;
        seat.counted = Counted::default();
        seat.inputs.reset(&self.world.layout);
        seat.lanes.clear();
        Ok(Player(number))
    }

    /// Gives a bot's input, as [`Client::set_input`](crate::Client::set_input) gives a player's. It
    /// is held from the next tick on.
    pub fn set_bot_input<I: AnyRecord>(&mut self, bot: Player, input: &I) -> Result<(), Error> {
        self.world.layout.find(&I::DECLARED, Group::Input)?;
        self.set_bot_words(bot, |row| write_row(input, row))
    }

    pub(crate) fn set_bot_words(
        &mut self,
        bot: Player,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        let seat = self
            .seats
            .all
            .get_mut(bot.index())
            .filter(|seat| !seat.connection.is_free());
        let seat = seat.ok_or(Error::UnknownPlayer(bot))?;
        let layout = &self.world.layout;
        if !seat.connection.is_bot {
            return Err(Error::NotAllowed {
                call: "set_bot_input",
                why: "for a player who is not a bot",
            });
        }
        seat.scratch.fill(0);
        fill(&mut seat.scratch);
        layout.round_row(layout.input(), &mut seat.scratch)?;
        seat.inputs.give(layout, &seat.scratch, self.world.tick + 1);
        Ok(())
    }
}
