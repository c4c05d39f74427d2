//! One player's inputs, from arrival to their tick: exactly one for each tick, however many are
//! sent.

use crate::schema::{Cell, Layout, Sizes};
use crate::storage::{smaller, stored};
use crate::time::{Micros, TickNumber};
use crate::wire::{
    Backlog, EPOCHS, Echo, Listed, Press, Reader, UpHeader, presses_between, read_inputs,
    read_presses,
};
use crate::world::{Keys, MAX_PRESSES, Presses, is_release};

/// For how many ticks the server stands by what a player did.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// The last input stands in for those that are missing.
    pub hold: i64,
    /// A press that is late still acts.
    pub press: i64,
    /// No step sees the input. A trigger that has changed by the pause's end has its edge then.
    pub is_paused: bool,
}

/// What a step is given of a player's presses.
#[derive(Clone, Copy)]
enum Acting {
    Nothing,
    /// The one at that place in the queue.
    Press(usize),
    /// That one has expired, and only lets go of triggers.
    Release(usize),
}

stored! {
    pub(crate) struct Inputs(sizes: &Sizes, ring: usize) {
        slices {
            /// The tick whose input each row holds.
            ticks: [TickNumber; ring],
            rows: [i32; ring * sizes.input_cells],
            /// The newest input that is due, which stands in for any that is missing.
            held: [i32; sizes.input_cells],
            /// In each trigger's first cell: whether the steps have seen it pressed, and not yet
            /// released.
            is_down: [u8; sizes.input_cells],
            /// How much of each summed cell's running total the steps have seen.
            sums: [i32; sizes.summed_cells],
        }
        parts {
            /// Those that no step has seen. The client repeats any that find no room.
            waiting: Presses(sizes, smaller(ring, MAX_PRESSES)),
        }
        values {
            /// The epoch and tick of the newest packet.
            newest: Option<(u8, TickNumber)> = None,
            /// What was taken of that packet's presses.
            listed: Listed = Listed::Nothing,
            /// The tick, the arrival and the count of the least early packet since the last snapshot.
            latest: Option<(TickNumber, Micros, u8)> = None,
            /// What `missed` was at the last snapshot.
            missed_before: u64 = 0,
            /// For how many ticks `held` has stood in, with no packet coming.
            silent_ticks: i64 = 0,
            /// The tick that `held` was given for.
            held_tick: TickNumber = TickNumber(0),
            /// As of the last snapshot.
            pub backlog: Option<Backlog> = None,
            pub missed: u64 = 0,
            pub too_early: u64 = 0,
            pub presses: u64 = 0,
        }
    }
    sound if |it| it.held_tick.is_reachable() && it.silent_ticks.is_within(&SPAN);
}

/// From packets.
impl Inputs<'_> {
    /// Begins a session. Triggers stay as they are, since it may be the same player's.
    pub fn reset(&mut self, layout: &Layout) {
        self.backlog = None;
        self.held_tick = TickNumber(0);
        self.sums.fill(0);
        self.silent_ticks = 0;
        self.missed_before = 0;
        self.ticks.fill(TickNumber::MIN);
        self.waiting.clear();
        layout.clear_row(layout.input(), &mut self.held);
        self.newest = None;
        self.listed = Listed::Nothing;
        self.latest = None;
        self.missed = 0;
        self.too_early = 0;
        self.presses = 0;
    }

    /// For a new player.
    pub fn forget_triggers(&mut self) {
        self.is_down.fill(0);
    }

    /// Reads past a packet's inputs, to see whether they are well formed.
    pub fn check(&self, from: &mut Reader, layout: &Layout, scratch: &mut [i32]) -> Option<()> {
        if self.waiting.are_possible() {
            read_presses(from, layout, scratch, &mut |_| {})?;
        }
        read_inputs(from, layout, scratch, |_, _| {})
    }

    /// Takes a checked packet's inputs. `stepped` is the last tick that ran.
    /// Returns false if a newer packet, which says all that this one does, came before.
    pub fn take(
        &mut self,
        from: &mut Reader,
        header: &UpHeader,
        layout: &Layout,
        stepped: TickNumber,
        scratch: &mut [i32],
    ) -> bool {
        let reach = self.ticks.len() as i64;
        match self.newest {
            Some((epoch, tick)) if epoch == header.epoch && tick >= header.tick => return false,
            Some((epoch, _)) if epoch == header.epoch => {}
            Some((epoch, _)) if epoch == (header.epoch + 1) % EPOCHS => return false,
            _ => {
                self.ticks.fill(TickNumber::MIN);
                self.latest = None;
                for tick in self.waiting.ticks_mut() {
                    *tick = header.tick.min(*tick);
                }
            }
        }
        self.newest = Some((header.epoch, header.tick.min(stepped + reach)));
        self.too_early += u64::from(header.tick > stepped + reach);

        if self.waiting.are_possible() {
            scratch.copy_from_slice(&self.held);
            let mut has_room = true;
            let listed = read_presses(from, layout, scratch, &mut |press| {
                let tick = header.tick - press.age;
                has_room = has_room && tick <= stepped + reach && self.take_press(&press, tick);
            });
            self.listed = listed.filter(|_| has_room).unwrap_or(Listed::Some);
        }
        read_inputs(from, layout, scratch, |back, row| {
            let tick = header.tick - back as i64;
            if tick > stepped && tick <= stepped + reach {
                let place = self.place(tick);
                self.ticks[place] = tick;
                self.rows[place * row.len()..][..row.len()].copy_from_slice(row);
            }
            if tick == stepped.min(header.tick) {
                // Too late for its own tick, but still the best guess for the next.
                self.held.copy_from_slice(row);
                self.held_tick = tick;
                self.silent_ticks = 0;
            }
        });
        true
    }

    /// Returns false if it is new and finds no room.
    fn take_press(&mut self, press: &Press, tick: TickNumber) -> bool {
        let queued = self.waiting.len() as u16;
        let next = self.waiting.first.wrapping_add(queued);
        if (1..=MAX_PRESSES).contains(&presses_between(press.number, next)) {
            return true;
        }
        if self.waiting.is_full() {
            return false;
        }
        // The client skips the numbers of those that it had no room for.
        self.waiting.first = press.number.wrapping_sub(queued);
        self.waiting.push(tick, press.row);
        true
    }

    /// Notes when a packet came, and how many have. The least early one is echoed, since the client steers by those.
    pub fn time(&mut self, header: &UpHeader, (arrival, count): (Micros, u8), tick_rate: u32) {
        let earliness =
            |(tick, arrival, _): (TickNumber, Micros, u8)| tick.due(tick_rate) - arrival;
        let this = (header.tick, arrival, count);
        let is_current = self.newest.is_some_and(|(epoch, _)| epoch == header.epoch);
        if is_current
            && self
                .latest
                .is_none_or(|other| earliness(this) < earliness(other))
        {
            self.latest = Some(this);
        }
    }

    /// Whether every tick since this was last asked had its input.
    pub fn take_had_input(&mut self) -> bool {
        core::mem::replace(&mut self.missed_before, self.missed) == self.missed
    }

    pub fn take_echo(&mut self, now: Micros) -> Option<Echo> {
        let ((tick, arrival, count), (epoch, _)) = self.latest.take().zip(self.newest)?;
        Some(Echo {
            epoch,
            tick,
            held: now - arrival,
            count,
        })
    }

    /// Whether the client has told of a press that no step has seen.
    pub fn has_waiting_press(&self) -> bool {
        self.waiting.len() > 0
    }

    /// Notes for the snapshot of `tick` what its steps have not seen, so that the client can replay
    /// that later.
    pub fn note_backlog(&mut self, tick: TickNumber) {
        let is_counted = self.waiting.are_possible() || !self.sums.is_empty();
        let is_needed = self.held_tick != tick || self.listed != Listed::Nothing;
        self.backlog = (is_counted && is_needed).then(|| Backlog {
            behind: (tick - self.held_tick).clamp(0, u16::MAX.into()) as u16,
            next_press: self.waiting.first,
        });
    }
}

/// From a bot.
impl Inputs<'_> {
    /// Takes its input, as counts but for its summed cells. It is held from `tick` on.
    pub fn give(&mut self, layout: &Layout, given: &[i32], tick: TickNumber) {
        let cells = layout.input_cells();
        let keys = Keys {
            cells,
            before: &self.held,
            now: given,
        };
        if keys.pressed().next().is_some() {
            self.waiting
                .note(keys, tick, self.waiting.len(), layout.tick_rate);
        }
        for ((cell, held), &count) in cells.iter().zip(&mut *self.held).zip(given) {
            *held = if cell.is_summed() {
                held.wrapping_add(cell.round_carrying(count, &mut 0.0))
            } else {
                count
            };
        }
    }

    /// Makes its held input the one that has come for `tick`.
    pub fn repeat(&mut self, tick: TickNumber) {
        let place = self.place(tick);
        let cells = self.held.len();
        self.ticks.fill(TickNumber::MIN);
        self.ticks[place] = tick;
        self.rows[place * cells..][..cells].copy_from_slice(&self.held);
    }
}

/// To and from a save.
#[cfg(feature = "record")]
impl Inputs<'_> {
    /// The held input, with what no step has seen of each sum. Then the same with the triggers as the
    /// steps have seen them, and then each press that waits.
    pub fn rows(&self, cells: &[Cell]) -> alloc::vec::Vec<alloc::vec::Vec<i32>> {
        let mut held = self.held.to_vec();
        let summed = held
            .iter_mut()
            .zip(cells)
            .filter(|(_, cell)| cell.is_summed());
        summed
            .zip(&*self.sums)
            .for_each(|((count, _), &seen)| *count = count.wrapping_sub(seen));
        let mut seen = held.clone();
        for at in (0..cells.len()).filter(|&at| cells[at].begins_trigger()) {
            seen[at] = self.is_down[at].into();
        }
        let presses = (0..self.waiting.len()).map(|nth| self.waiting.row(nth).to_vec());
        [held, seen].into_iter().chain(presses).collect()
    }

    /// Takes the `nth` of those rows, after a reset. A press is due at `tick`.
    pub fn take_row(&mut self, cells: &[Cell], (nth, row): (usize, &[i32]), tick: TickNumber) {
        match nth {
            0 => self.held.copy_from_slice(row),
            1 => (0..cells.len()).for_each(|at| {
                self.is_down[at] = (cells[at].begins_trigger() && row[at] != 0).into()
            }),
            _ if self.waiting.is_full() => {}
            _ => self.waiting.push(tick, row),
        }
    }

    /// For a server that has taken over, and has another clock.
    pub fn forget_arrivals(&mut self) {
        self.latest = None;
    }
}

/// To the step.
impl Inputs<'_> {
    /// Whether the input for `tick` has come.
    pub fn has(&self, tick: TickNumber) -> bool {
        self.ticks[self.place(tick)] == tick
    }

    /// Writes the input of `tick` into `row`. If a press acts, returns the tick at which that was due.
    pub fn apply(
        &mut self,
        tick: TickNumber,
        layout: &Layout,
        patience: Patience,
        row: &mut [i32],
    ) -> Option<TickNumber> {
        let cells = layout.input_cells();
        let (acting, done) = self.next_press(tick, cells, patience);
        self.compose(tick, cells, patience, acting, row);
        self.note_seen(cells, row, patience.is_paused);
        if self.has(tick) {
            let place = self.place(tick);
            self.held
                .copy_from_slice(&self.rows[place * cells.len()..][..cells.len()]);
            self.held_tick = tick;
            self.silent_ticks = 0;
        } else {
            self.missed += 1;
            self.silent_ticks += 1;
        }
        let due = match acting {
            Acting::Nothing => None,
            Acting::Press(nth) | Acting::Release(nth) => Some(self.waiting.ticks()[nth]),
        };
        self.waiting.pop(done);
        due
    }

    /// As [`apply`](Self::apply) would if nothing more came, but it changes nothing here.
    pub fn peek(&self, tick: TickNumber, layout: &Layout, patience: Patience, row: &mut [i32]) {
        let cells = layout.input_cells();
        let (acting, _) = self.next_press(tick, cells, patience);
        self.compose(tick, cells, patience, acting, row);
    }

    /// Writes the input of a player who is away. It releases the triggers that are down.
    pub fn let_go(&self, layout: &Layout, row: &mut [i32]) {
        let cells = layout.input_cells();
        layout.clear_row(layout.input(), row);
        for at in (0..cells.len()).filter(|&at| is_release(cells, at)) {
            row[at] = self.is_down[at - 2].into();
        }
    }

    /// What acts at `tick`, and how many presses that is done with: those before it have expired.
    fn next_press(&self, tick: TickNumber, cells: &[Cell], patience: Patience) -> (Acting, usize) {
        for (nth, &due) in self.waiting.ticks().iter().enumerate() {
            let row = self.waiting.row(nth);
            let releases = |at| is_release(cells, at) && row[at] != 0 && self.is_down[at - 2] != 0;
            if due > tick {
                return (Acting::Nothing, nth);
            } else if tick - due <= patience.press {
                return (Acting::Press(nth), nth + 1);
            } else if (0..cells.len()).any(releases) {
                return (Acting::Release(nth), nth + 1);
            }
        }
        (Acting::Nothing, self.waiting.len())
    }

    /// Writes what the step of `tick` sees.
    fn compose(
        &self,
        tick: TickNumber,
        cells: &[Cell],
        patience: Patience,
        acting: Acting,
        row: &mut [i32],
    ) {
        let has_come = self.has(tick);
        let given = if has_come {
            &self.rows[self.place(tick) * cells.len()..]
        } else {
            &self.held[..]
        };
        let is_silent = !has_come && self.silent_ticks >= patience.hold;
        let mut sums = self.sums.iter();
        for ((cell, count), &given) in cells.iter().zip(&mut *row).zip(given) {
            *count = match cell.is_summed().then(|| sums.next()).flatten() {
                Some(&seen) => given.wrapping_sub(seen).clamp(cell.min, cell.max),
                None if cell.is_button() => 0,
                None if is_silent && !cell.is_latched() && !cell.turns() => cell.initial(),
                None => given,
            };
        }
        if let Acting::Press(nth) | Acting::Release(nth) = acting {
            self.waiting.act(nth, cells, row);
        }

        // Only the player makes a trigger's edges. It stays held for as long as a late press would act.
        let is_gone = is_silent && self.silent_ticks >= patience.press;
        let mut at = 0;
        while let Some(cell) = cells.get(at) {
            if !cell.begins_trigger() {
                if cell.is_button() && matches!(acting, Acting::Release(_)) {
                    row[at] = 0;
                }
                at += 1;
                continue;
            }
            let [is_held, presses, releases] = [0, 1, 2].map(|edge| row[at + edge] != 0);
            let was_down = self.is_down[at] != 0;
            let is_down = match acting {
                Acting::Press(_) => is_held,
                Acting::Release(_) => was_down && !releases,
                // With every press known and done, the key tells of one that has expired.
                Acting::Nothing if has_come && self.listed != Listed::Some => is_held,
                Acting::Nothing => was_down,
            };
            let is_tap =
                presses && releases && is_down == was_down && matches!(acting, Acting::Press(_));
            row[at] = (is_down && !is_gone).into();
            row[at + 1] = (is_tap || is_down && !was_down).into();
            row[at + 2] = (is_tap || was_down && !is_down).into();
            at += 3;
        }
    }

    /// Notes that a step has seen that input.
    fn note_seen(&mut self, cells: &[Cell], row: &[i32], is_paused: bool) {
        let mut sums = self.sums.iter_mut();
        for (at, cell) in cells.iter().enumerate() {
            if let Some(seen) = cell.is_summed().then(|| sums.next()).flatten() {
                *seen = seen.wrapping_add(row[at]);
            } else if is_paused {
                continue;
            } else if cell.is_button() {
                self.presses += row[at] as u64;
            } else if cell.begins_trigger() && row[at + 1] != row[at + 2] {
                self.is_down[at] = row[at + 1] as u8;
            }
        }
    }

    fn place(&self, tick: TickNumber) -> usize {
        tick.place(self.ticks.len())
    }
}
