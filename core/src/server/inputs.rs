//! One player's inputs, from arrival to their tick: exactly one for each tick, however many are sent.

use bytemuck::{Pod, Zeroable};

use crate::schema::{Cell, Class, Layout, SUBTICKS, Sizes};
use crate::storage::{larger, stored};
use crate::time::{Micros, TickNumber};
use crate::wire::{EPOCHS, Echo, PRESS_BITS, Reader, Revision, UpHeader, read_inputs};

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

/// The ring holds half a second of inputs that came early, and half a second of past ones, in which a
/// late press finds its aim.
const fn ring_len(tick_rate: u32) -> usize {
    if tick_rate == 0 { 0 } else { larger(tick_rate as usize, 16) }
}

stored! {
    pub(in crate::server) struct Inputs(sizes: &Sizes, tick_rate: u32) {
        slices {
            /// The tick whose input each row holds.
            ticks: [TickNumber; ring_len(tick_rate)],
            rows: [i32; ring_len(tick_rate) * sizes.input_cells],
            /// For each row, each button's presses up to and including it.
            totals: [u64; ring_len(tick_rate) * sizes.buttons],
            /// The newest input that is due, which stands in for any that is missing.
            held: [i32; sizes.input_cells],
            buttons: [Presses; sizes.buttons],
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
            drawn_time_shift: u32 = 0,
            pub missed: u64 = 0,
            pub too_early: u64 = 0,
            pub presses: u64 = 0,
        }
    }
}

impl Inputs<'_> {
    pub fn reset(&mut self, layout: &Layout, revision: Revision) {
        self.drawn_time_shift = revision.drawn_time_shift(layout.tick_rate);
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
        read_inputs(from, layout.input_cells(), scratch, |_, _| {})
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
                let more = u64::from(from.take(PRESS_BITS)).wrapping_sub(button.heard) % (1 << PRESS_BITS);
                button.heard += if more <= MAX_UNHEARD_PRESSES { more } else { 0 };
            }
            button.running = button.heard;
        }
        let cells = layout.input_cells();
        read_inputs(from, cells, &mut scratch[..cells.len()], |back, row| {
            let tick = header.tick - back as i64;
            if tick > stepped - reach && tick <= stepped + reach {
                let place = self.place(tick);
                self.ticks[place] = tick;
                self.rows[place * row.len()..][..row.len()].copy_from_slice(row);
                let totals = &mut self.totals[place * self.buttons.len()..];
                totals.iter_mut().zip(&*self.buttons).for_each(|(total, button)| *total = button.running);
            }
            if tick == stepped.min(header.tick) {
                // Too late for its own tick, but still the best guess for the next.
                self.held.copy_from_slice(row);
                self.silent_ticks = 0;
                self.buttons.iter_mut().for_each(|button| button.due = button.due.max(button.running));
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
        if is_current && self.latest.is_none_or(|other| earliness(this) < earliness(other)) {
            self.latest = Some(this);
        }
    }

    /// Whether every tick since this was last asked had its input.
    pub fn take_had_input(&mut self) -> bool {
        core::mem::replace(&mut self.missed_before, self.missed) == self.missed
    }

    pub fn take_echo(&mut self, now: Micros) -> Option<Echo> {
        let ((tick, arrival), (epoch, _)) = self.latest.take().zip(self.newest)?;
        Some(Echo { epoch, tick, held: now - arrival })
    }

    /// Writes the input for `tick` to `row`, and returns the moment that the player claims to have drawn.
    /// An input that is missing is held for at most `hold` ticks.
    pub fn apply(&mut self, tick: TickNumber, layout: &Layout, hold: i64, row: &mut [i32]) -> i64 {
        let cells = layout.input_cells();
        let buttons = self.buttons.len();
        let place = self.place(tick);
        self.missed += u64::from(self.ticks[place] != tick);
        self.silent_ticks += 1;
        if self.ticks[place] == tick {
            self.silent_ticks = 0;
            self.held.copy_from_slice(&self.rows[place * cells.len()..][..cells.len()]);
            let totals = &self.totals[place * buttons..];
            self.buttons
                .iter_mut()
                .zip(totals)
                .for_each(|(button, &total)| button.due = button.due.max(total));
        }
        row.copy_from_slice(&self.held);
        if self.silent_ticks > hold {
            let lets_go =
                |cell: &Cell| !cell.is_latched() && cell.class != Class::ANGLE && cell.class != Class::QUAT;
            row.iter_mut()
                .zip(cells)
                .filter(|(_, cell)| lets_go(cell))
                .for_each(|(count, cell)| *count = cell.initial());
        }

        let mut pressed_at = None;
        let button_cells = (0..cells.len()).filter(|&at| cells[at].is_button());
        for (number, (button, at)) in self.buttons.iter_mut().zip(button_cells).enumerate() {
            row[at] = (button.applied < button.due).into();
            if row[at] != 0 {
                button.applied += 1;
                self.presses += 1;
                pressed_at = pressed_at.or((0..self.ticks.len()).find(|&place| {
                    self.ticks[place] != TickNumber::MIN
                        && self.rows[place * cells.len() + at] != 0
                        && self.totals[place * buttons + number] == button.applied
                }));
            }
        }
        if let Some(place) = pressed_at {
            for at in (0..cells.len()).filter(|&at| cells[at].is_latched() && !cells[at].is_button()) {
                row[at] = self.rows[place * cells.len() + at];
            }
        }
        let lag = layout.drawn_time_cell().map_or(0, |at| row[at]);
        pressed_at.map_or(tick, |place| self.ticks[place]).0 * SUBTICKS
            - (i64::from(lag) << self.drawn_time_shift)
    }

    fn place(&self, tick: TickNumber) -> usize {
        tick.place(self.ticks.len())
    }
}
