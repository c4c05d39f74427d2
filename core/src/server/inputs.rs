//! One player's inputs, from arrival to their tick: exactly one for each tick, however many are
//! sent.

use bytemuck::{Pod, Zeroable};

use crate::schema::{Cell, Layout, Sizes};
use crate::storage::stored;
use crate::time::{Micros, TickNumber};
use crate::wire::{Backlog, EPOCHS, Echo, PRESS_BITS, Reader, UpHeader, read_inputs};

/// A count of presses that is ahead by more than this is taken for an old one that wrapped.
const MAX_UNHEARD_PRESSES: u64 = 3 << (PRESS_BITS - 2);

/// One button's presses, counted from the start of the session.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Presses {
    /// Those that the client has told of.
    heard: u64,
    /// Those whose tick has come.
    due: u64,
    /// Those that a step has seen.
    applied: u64,
    /// While a packet is read: those up to the input at hand.
    running: u64,
}

/// Whether a trigger is held, pressed and released in a step where a press or a release `acts`. It
/// `is_down` while it has had more presses than releases. Silence lets it go, and the end of the
/// silence takes it up again: the step sees an edge for each of those, and none for a release in
/// between.
fn trigger_edges(was_held: bool, acts: [bool; 2], is_down: bool, is_silent: bool) -> [bool; 3] {
    let [presses, releases] = acts;
    let is_held = is_down && !is_silent;
    let is_tap = presses && releases && !is_down;
    [
        is_held,
        is_tap || is_held && (presses || !was_held),
        is_tap || was_held && (releases || !is_held),
    ]
}

stored! {
    pub(crate) struct Inputs(sizes: &Sizes, ring: usize) {
        slices {
            /// The tick whose input each row holds.
            ticks: [TickNumber; ring],
            rows: [i32; ring * sizes.input_cells],
            /// For each row, each button's presses up to and including it.
            totals: [u64; ring * sizes.buttons],
            /// The newest input that is due, which stands in for any that is missing.
            held: [i32; sizes.input_cells],
            buttons: [Presses; sizes.buttons],
            /// How much of each summed cell's running total the steps have seen.
            sums: [i32; sizes.summed_cells],
        }
        values {
            /// The epoch and tick of the newest packet.
            newest: Option<(u8, TickNumber)> = None,
            /// The tick and arrival of the least early packet since the last snapshot.
            latest: Option<(TickNumber, Micros)> = None,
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
}

impl Inputs<'_> {
    pub fn reset(&mut self, layout: &Layout) {
        self.backlog = None;
        self.held_tick = TickNumber(0);
        self.sums.fill(0);
        self.silent_ticks = 0;
        self.missed_before = 0;
        self.ticks.fill(TickNumber::MIN);
        self.buttons.fill(Presses::default());
        layout.clear_row(layout.input(), &mut self.held);
        self.newest = None;
        self.latest = None;
        self.missed = 0;
        self.too_early = 0;
        self.presses = 0;
    }

    /// Reads past a packet's inputs, to see whether they are well formed.
    pub fn check(&self, from: &mut Reader, layout: &Layout, scratch: &mut [i32]) -> Option<()> {
        if !self.buttons.is_empty() && from.flag() {
            from.skip(PRESS_BITS * self.buttons.len() as u32);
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
        let reach = self.ticks.len() as i64 / 2;
        match self.newest {
            Some((epoch, tick)) if epoch == header.epoch && tick >= header.tick => return false,
            Some((epoch, _)) if epoch == header.epoch => {}
            Some((epoch, _)) if epoch == (header.epoch + 1) % EPOCHS => return false,
            _ => {
                self.ticks.fill(TickNumber::MIN);
                self.latest = None;
            }
        }
        self.newest = Some((header.epoch, header.tick.min(stepped + reach)));
        self.too_early += u64::from(header.tick > stepped + reach);

        let has_totals = !self.buttons.is_empty() && from.flag();
        for button in self.buttons.iter_mut() {
            if has_totals {
                let more =
                    u64::from(from.take(PRESS_BITS)).wrapping_sub(button.heard) % (1 << PRESS_BITS);
                button.heard += if more <= MAX_UNHEARD_PRESSES { more } else { 0 };
            }
            button.running = button.heard;
        }
        let cells = layout.input_cells();
        read_inputs(from, layout, scratch, |back, row| {
            let tick = header.tick - back as i64;
            if tick > stepped - reach && tick <= stepped + reach {
                let place = self.place(tick);
                self.ticks[place] = tick;
                self.rows[place * row.len()..][..row.len()].copy_from_slice(row);
                let totals = &mut self.totals[place * self.buttons.len()..];
                totals
                    .iter_mut()
                    .zip(&*self.buttons)
                    .for_each(|(total, button)| *total = button.running);
            }
            if tick == stepped.min(header.tick) {
                // Too late for its own tick, but still the best guess for the next.
                self.held.copy_from_slice(row);
                self.held_tick = tick;
                self.silent_ticks = 0;
                self.buttons
                    .iter_mut()
                    .for_each(|button| button.due = button.due.max(button.running));
            }
            let pressed = cells.iter().zip(row).filter(|(cell, _)| cell.is_button());
            for (button, (_, &pressed)) in self.buttons.iter_mut().zip(pressed) {
                button.running = button.running.saturating_sub(pressed as u64);
            }
        });
        true
    }

    /// Notes when a packet came. The least early one is echoed, since the client steers by those.
    pub fn time(&mut self, header: &UpHeader, arrival: Micros, tick_rate: u32) {
        let earliness = |(tick, arrival): (TickNumber, Micros)| tick.due(tick_rate) - arrival;
        let this = (header.tick, arrival);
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
        let ((tick, arrival), (epoch, _)) = self.latest.take().zip(self.newest)?;
        Some(Echo {
            epoch,
            tick,
            held: now - arrival,
        })
    }

    /// Whether the client has told of a press that no step has seen.
    pub fn has_waiting_press(&self) -> bool {
        self.buttons
            .iter()
            .any(|button| button.applied < button.heard)
    }

    /// Notes for the snapshot of `tick` what its steps have not seen, so that the client can replay
    /// that later.
    pub fn note_backlog(&mut self, tick: TickNumber) {
        let is_counted = !self.buttons.is_empty() || !self.sums.is_empty();
        let is_behind = self.held_tick != tick
            || self
                .buttons
                .iter()
                .any(|button| button.applied < button.due);
        let acted = self.buttons.iter().map(|button| button.applied);
        self.backlog =
            (is_counted && is_behind).then(|| Backlog::new(tick - self.held_tick, acted));
    }

    /// Turns `row` from the last tick's input into that of `tick`, and returns the tick for which
    /// its aim was given, unless that is a press whose input is lost. An input that is missing is
    /// held for at most `hold` ticks.
    pub fn apply(
        &mut self,
        tick: TickNumber,
        layout: &Layout,
        hold: i64,
        row: &mut [i32],
    ) -> Option<TickNumber> {
        let cells = layout.input_cells();
        self.take_due(tick);
        self.compose(
            cells,
            &self.held,
            |number| self.buttons[number].due,
            self.silent_ticks > hold,
            row,
        );
        let summed = cells.iter().zip(&*row).filter(|(cell, _)| cell.is_summed());
        self.sums
            .iter_mut()
            .zip(summed)
            .for_each(|(seen, (_, &count))| *seen = seen.wrapping_add(count));
        let presses = self.presses;
        let Some(place) = self.press(cells) else {
            return (self.presses == presses).then_some(tick);
        };
        for (at, cell) in cells.iter().enumerate() {
            if cell.is_latched() && !cell.is_button() && !cell.begins_trigger() {
                row[at] = self.rows[place * cells.len() + at];
            }
        }
        Some(self.ticks[place])
    }

    /// As [`apply`](Self::apply) would if nothing more came, but it changes nothing here.
    pub fn peek(&self, tick: TickNumber, layout: &Layout, hold: i64, row: &mut [i32]) {
        let cells = layout.input_cells();
        let place = self.place(tick);
        if self.has(tick) {
            let due = |number: usize| {
                self.buttons[number]
                    .due
                    .max(self.totals[place * self.buttons.len() + number])
            };
            self.compose(cells, &self.rows[place * cells.len()..], due, false, row);
        } else {
            self.compose(
                cells,
                &self.held,
                |number| self.buttons[number].due,
                self.silent_ticks >= hold,
                row,
            );
        }
    }

    /// Whether the input for `tick` has come.
    pub fn has(&self, tick: TickNumber) -> bool {
        self.ticks[self.place(tick)] == tick
    }

    /// Takes a bot's input, as counts but for its summed cells. It is held from the next tick on.
    pub fn give(&mut self, layout: &Layout, given: &[i32]) {
        let cells = layout.declared_input();
        let mut buttons = self.buttons.iter_mut();
        for (at, cell) in cells.iter().enumerate() {
            let is_down = |at: usize| given[at] != 0;
            let count = match cell.is_summed() {
                true => self.held[at].wrapping_add(cell.round_carrying(given[at], &mut 0.0)),
                false if at >= 1 && cells[at - 1].begins_trigger() => is_down(at - 1).into(),
                // Its first release follows a press, as if the key had come up before.
                false if at >= 2 && cells[at - 2].begins_trigger() => -i32::from(is_down(at - 2)),
                false => given[at],
            };
            if let Some(button) = cell.is_button().then(|| buttons.next()).flatten() {
                button.due += u64::from(count > self.held[at]);
            }
            self.held[at] = count;
        }
    }

    /// Makes a bot's held input the one that has come for `tick`.
    pub fn repeat(&mut self, tick: TickNumber) {
        let place = self.place(tick);
        let cells = self.held.len();
        let buttons = self.buttons.len();
        self.ticks.fill(TickNumber::MIN);
        self.ticks[place] = tick;
        self.rows[place * cells..][..cells].copy_from_slice(&self.held);
        self.totals[place * buttons..][..buttons].fill(0);
    }

    /// Turns `row` from the last tick's input into what a step sees of a `given` one, with so many
    /// presses `due`.
    fn compose(
        &self,
        cells: &[Cell],
        given: &[i32],
        due: impl Fn(usize) -> u64,
        is_silent: bool,
        row: &mut [i32],
    ) {
        let mut sums = self.sums.iter();
        let mut button = 0;
        let acts = |number: usize| self.buttons[number].applied < due(number);
        let mut at = 0;
        while let Some(cell) = cells.get(at) {
            if cell.begins_trigger() {
                let [presses, releases] = [button, button + 1]
                    .map(|number| self.buttons[number].applied + u64::from(acts(number)));
                let edges = trigger_edges(
                    row[at] != 0,
                    [acts(button), acts(button + 1)],
                    presses > releases,
                    is_silent,
                );
                row[at..at + 3].copy_from_slice(&edges.map(i32::from));
                button += 2;
                at += 3;
                continue;
            }
            row[at] = match cell.is_summed().then(|| sums.next()).flatten() {
                Some(&seen) => given[at].wrapping_sub(seen).clamp(cell.min, cell.max),
                None if cell.is_button() => acts(button).into(),
                None if is_silent && !cell.is_latched() && !cell.turns() => cell.initial(),
                None => given[at],
            };
            button += usize::from(cell.is_button());
            at += 1;
        }
    }

    fn take_due(&mut self, tick: TickNumber) {
        let place = self.place(tick);
        let cells = self.held.len();
        let buttons = self.buttons.len();
        if self.ticks[place] != tick {
            self.missed += 1;
            self.silent_ticks += 1;
            return;
        }
        self.silent_ticks = 0;
        self.held
            .copy_from_slice(&self.rows[place * cells..][..cells]);
        self.held_tick = tick;
        for (button, &total) in self.buttons.iter_mut().zip(&self.totals[place * buttons..]) {
            button.due = button.due.max(total);
        }
    }

    /// Notes that one press of each button has acted, if any was due. Returns where the input of
    /// the first is, if it is kept.
    fn press(&mut self, cells: &[Cell]) -> Option<usize> {
        let buttons = self.buttons.len();
        let mut pressed_at = None;
        let button_cells = (0..cells.len()).filter(|&at| cells[at].is_button());
        for (number, (button, at)) in self.buttons.iter_mut().zip(button_cells).enumerate() {
            if button.applied < button.due {
                button.applied += 1;
                self.presses += 1;
                pressed_at = pressed_at.or((0..self.ticks.len()).find(|&place| {
                    self.ticks[place] != TickNumber::MIN
                        && self.rows[place * cells.len() + at] != 0
                        && self.totals[place * buttons + number] == button.applied
                }));
            }
        }
        pressed_at
    }

    fn place(&self, tick: TickNumber) -> usize {
        tick.place(self.ticks.len())
    }
}

/// Turns `row` from the last tick's input into that of a player who is away.
pub(crate) fn let_go(layout: &Layout, row: &mut [i32]) {
    let cells = layout.input_cells();
    for at in (0..cells.len()).rev() {
        let is_release = at >= 2 && cells[at - 2].begins_trigger();
        row[at] = if is_release {
            row[at - 2]
        } else {
            cells[at].initial()
        };
    }
}
