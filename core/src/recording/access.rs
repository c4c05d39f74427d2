//! What only a recording needs to know of the schema and the world.

use crate::bits::Reader;
use crate::features::big_messages::BigMessages;
use crate::features::checker::Finding;
use crate::features::levels::{LOADING, READY};
use crate::features::rewind::{Sight, UNTOLD};
use crate::schema::{Cell, Layout, Row, SUBTICKS};
use crate::world::{MessageHeader, PlayerRow, World};

impl Cell {
    /// A count from a file, made valid.
    pub fn within_range(&self, count: i32) -> i32 {
        count.max(self.min).min(self.max)
    }
}

impl Layout<'_> {
    /// Has every real with no range stop at its last step, as in a recording of version 1.
    pub fn bound_reals(&mut self) {
        self.cells
            .iter_mut()
            .for_each(|cell| *cell = cell.bounded());
    }
}

impl BigMessages<'_> {
    /// In bytes.
    pub fn capacity(&self) -> usize {
        4 * self.words.len()
    }

    /// The bytes that the largest message takes.
    pub fn largest(&self) -> usize {
        4 * self.largest
    }

    /// The counts and the long fields of a message that was packed.
    pub fn unpack(
        &self,
        layout: &Layout,
        header: MessageHeader,
    ) -> (impl Iterator<Item = i32>, &[u8]) {
        let bytes = self.bytes(header.alias);
        let mut from = Reader::new(bytes);
        from.flag();
        let mut row = Row::default();
        let cells = layout.cells(&layout.records()[usize::from(header.record)]);
        let counts = cells
            .iter()
            .map(move |cell| row.read(&mut from, cell, cell.coding(false)));
        (counts, &bytes[bytes.len() - self.long_len(header.alias)..])
    }
}

impl World<'_> {
    /// The memory for the big messages that this side sends, if the schema has any.
    pub(crate) fn big_outbox(&self) -> Option<&BigMessages<'_>> {
        Some(&self.features.big_messages.as_ref()?.memory)
    }

    /// Turns the determinism checker on or off, if it has its room. Returns whether it was on.
    pub(super) fn check_steps(&mut self, on: bool) -> bool {
        self.features
            .checker
            .as_mut()
            .is_some_and(|checker| checker.switch(on))
    }

    /// Those of the checker's findings that are newer than the count `seen`, which it brings up to
    /// date.
    pub(super) fn findings_since(&self, seen: &mut u64) -> impl Iterator<Item = Finding> {
        self.features
            .checker
            .as_ref()
            .map(|checker| checker.findings_since(&self.layout, seen))
            .into_iter()
            .flatten()
    }

    pub(super) fn sight(&self, row: usize) -> Sight {
        self.features
            .rewind
            .as_ref()
            .map_or(Sight::NONE, |sights| sights.rows[row])
    }

    /// All that a step reads of a player but their input. Moments are counted back from this tick,
    /// and plus one.
    pub(super) fn recorded_player(&self, row: usize) -> [i32; 3] {
        let PlayerRow {
            is_present,
            is_guess,
            press_late,
        } = self.players.rows[row];
        let Sight {
            drawn_time,
            own_time,
        } = self.sight(row);
        let is_loading = self
            .features
            .levels
            .as_ref()
            .is_some_and(|it| !it.is_ready(row));
        let team = self
            .features
            .teams
            .as_ref()
            .map_or(0, |teams| teams.of[row]);
        let back = |time: i64| (self.tick.0 * SUBTICKS - time).clamp(0, 1 << 24) as i32 + 1;
        [
            i32::from_le_bytes([
                is_present,
                is_guess | u8::from(is_loading) << 1,
                press_late,
                team,
            ]),
            if drawn_time == 0 { 0 } else { back(drawn_time) },
            if own_time == UNTOLD {
                0
            } else {
                back(own_time)
            },
        ]
    }

    /// The reverse.
    pub(super) fn load_player(&mut self, row: usize, [standing, drawn, own]: [i32; 3]) {
        let [is_present, is_guess, press_late, team] = standing.to_le_bytes();
        self.players.rows[row] = PlayerRow {
            is_present,
            is_guess: is_guess & 1,
            press_late,
        };
        if let Some(level) = &mut self.features.levels {
            level.set_standing(row, if is_guess & 2 == 0 { READY } else { LOADING });
        }
        let is_team = self.require_team(team.wrapping_sub(1)).is_ok();
        if let Some(teams) = &mut self.features.teams {
            teams.of.set(row, if is_team { team } else { 0 });
        }
        let moment = |back: i32| {
            (back > 0).then(|| self.tick.0 * SUBTICKS - i64::from(back - 1).min(1 << 24))
        };
        if let Some(sights) = &mut self.features.rewind {
            sights.rows[row] = Sight {
                drawn_time: moment(drawn).unwrap_or(0),
                own_time: moment(own).unwrap_or(UNTOLD),
            };
        }
    }
}
