//! Players whose input the server gives.

use super::Server;
use super::stats::Counted;
use crate::connection::Standing;
use crate::schema::{Group, write_row};
use crate::world::Draft;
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
        self.seats.reach = self.seats.reach.max(usize::from(number) + 1);
        Ok(Player(number))
    }

    /// Gives a bot's input, as [`Client::set_input`](crate::Client::set_input) gives a player's. It
    /// is held from the next tick on.
    pub fn set_bot_input<I: AnyRecord>(&mut self, bot: Player, input: &I) -> Result<(), Error> {
        self.world.layout.find::<I>(Group::Input)?;
        self.set_bot_words(bot, |row| write_row(input, row))
    }

    /// Has a bot send a message, as [`Client::send`](crate::Client::send) does. The game hears it
    /// before the next step.
    pub fn send_as_bot<M: AnyRecord>(&mut self, bot: Player, message: &M) -> Result<(), Error> {
        let kind = *self.world.layout.find::<M>(Group::Message)?;
        let draft = Draft {
            kind: &kind,
            fill: &|row| write_row(message, row),
            long: &|mut put| message.write_long_fields(&mut put),
            is_shared: false,
        };
        self.send_bot_draft(bot, draft)
    }

    pub(crate) fn send_bot_draft(&mut self, bot: Player, draft: Draft) -> Result<(), Error> {
        self.require_idle("send_as_bot")?;
        self.require_bot(bot, "send_as_bot")?;
        self.post(bot, draft)
    }

    /// As [`ServerHooks::post`](super::hooks::ServerHooks::post).
    pub(crate) fn post(&mut self, player: Player, draft: Draft) -> Result<(), Error> {
        let posted = (0..self.hooks.len()).find_map(|at| self.hooks[at].post(self, player, draft));
        if posted.transpose()? == Some(true) {
            return Ok(());
        }
        Err(Error::QueueFull {
            message: self.world.layout.name(draft.kind),
            player: None,
        })
    }

    fn require_bot(&self, bot: Player, call: &'static str) -> Result<(), Error> {
        match self.seats.all.get(bot.index()).map(|seat| &seat.connection) {
            Some(connection) if connection.is_bot => Ok(()),
            Some(connection) if !connection.is_free() => Err(Error::NotAllowed {
                call,
                why: "for a player who is not a bot",
            }),
            _ => Err(Error::UnknownPlayer(bot)),
        }
    }

    pub(crate) fn set_bot_words(
        &mut self,
        bot: Player,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        self.require_bot(bot, "set_bot_input")?;
        let seat = &mut self.seats.all[bot.index()];
        let layout = &self.world.layout;
        seat.scratch.fill(0);
        fill(&mut seat.scratch);
        layout.round_row(layout.input(), &mut seat.scratch)?;
        seat.inputs.give(layout, &seat.scratch, self.world.tick + 1);
        Ok(())
    }
}
