//! The state at one tick, coded against the one before. A keyframe is coded against nothing.
//!
//! Everything is a column of numbers: who is in each slot, each cell of each kind, and each
//! player's input.

use alloc::boxed::Box;
use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::codes::{BLOCK, read_block, write_block};
use super::entries::read_tick;
use super::{Tag, Tape};
use crate::Entity;
use crate::bits::{Reader, Writer, unzigzag, zigzag};
use crate::checkpoint::Plain;
use crate::ids::{Owner, SlotNumber};
use crate::schema::{Cell, Class, Kind, Layout};
use crate::storage::MAX_WORDS;
use crate::time::{SendInterval, TickNumber};
use crate::world::{Rows, Slot};

/// A seek decodes at most this many states.
const KEYFRAME_EVERY: u32 = 150;
/// What a player has beside their input: their standing, and the two moments that they were
/// drawing.
pub(crate) const PLAYER_COLUMNS: usize = 3;

/// Who is in a slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Occupancy {
    pub id: Entity,
    pub key: Entity,
    pub owner: Owner,
    pub spawner: Owner,
    /// Those of the server's [`Slot`], and the two below.
    pub flags: u16,
    pub late: u16,
}

impl Occupancy {
    pub const LEFT_VIEW: u16 = 1 << 8;
    /// The client was not sent it in this snapshot.
    pub const STALE: u16 = 1 << 9;

    pub fn has(&self, flag: impl Into<u16>) -> bool {
        self.flags & flag.into() != 0
    }

    pub fn is_alive(&self) -> bool {
        self.has(Slot::ALIVE)
    }
}

/// When a state is.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub tick: TickNumber,
    pub interval: SendInterval,
    /// Whose client was sent it. Nobody's for the server's own.
    pub viewer: Owner,
    /// It has what hooks and edits made of the last state, just before this tick's step.
    pub is_before_step: bool,
    /// It is the first of a client's session, whose ticks have nothing to do with those before.
    pub begins_session: bool,
}

impl Stamp {
    fn write(&self, out: &mut Writer, last: Option<Self>) {
        out.flag(self.is_before_step);
        match last {
            Some(last) => out.small((self.tick - last.tick) as u32),
            None => {
                self.tick.0.write(out);
                out.put(self.interval.0.into(), 8);
                out.put(self.viewer.0.into(), 16);
                out.flag(self.begins_session);
            }
        }
    }

    /// `last` is none for a keyframe.
    pub fn read(from: &mut Reader, last: Option<Self>) -> Option<Self> {
        let is_before_step = from.flag();
        let Some(last) = last else {
            let tick = read_tick(from)?;
            let interval =
                Some(SendInterval(from.take(8) as u8)).filter(|interval| interval.0 > 0)?;
            let viewer = Owner(from.take(16) as u16);
            return Some(Self {
                tick,
                interval,
                viewer,
                is_before_step,
                begins_session: from.flag(),
            });
        };
        let tick = Some(last.tick + i64::from(from.small()?)).filter(|tick| tick.0 < 1 << 40)?;
        Some(Self {
            tick,
            is_before_step,
            begins_session: false,
            ..last
        })
    }
}

/// Numbers as they last were, and by how much those that move along lines had last changed.
pub(crate) struct Columns {
    pub values: Box<[i32]>,
    steps: Box<[i32]>,
}

impl Columns {
    fn new(len: usize) -> Self {
        Self {
            values: bytemuck::zeroed_slice_box(len),
            steps: bytemuck::zeroed_slice_box(len),
        }
    }

    fn clear(&mut self, span: Range<usize>) {
        self.values[span.clone()].fill(0);
        self.steps[span].fill(0);
    }

    /// Writes a column that begins at `start`. If it `moves`, each number is guessed to go on as it
    /// went.
    fn write(&mut self, out: &mut Writer, start: usize, now: &[i32], moves: bool) {
        let values = &mut self.values[start..][..now.len()];
        let steps = &mut self.steps[start..][..now.len()];
        let is_resting = || !moves || steps.iter().fold(0, |all, step| all | step) == 0;
        if !out.flag(values != now || !is_resting()) {
            return;
        }
        let mut errors = [0; BLOCK];
        for ((values, steps), now) in values
            .chunks_mut(BLOCK)
            .zip(steps.chunks_mut(BLOCK))
            .zip(now.chunks(BLOCK))
        {
            for (((error, value), step), &now) in errors.iter_mut().zip(values).zip(steps).zip(now)
            {
                let change = now.wrapping_sub(core::mem::replace(value, now));
                *error = zigzag(if moves {
                    change.wrapping_sub(core::mem::replace(step, change))
                } else {
                    change
                });
            }
            write_block(out, &errors[..now.len()]);
        }
    }

    fn read(&mut self, from: &mut Reader, span: Range<usize>, moves: bool) -> Option<()> {
        if !from.flag() {
            return Some(());
        }
        let mut errors = [0; BLOCK];
        for (values, steps) in self.values[span.clone()]
            .chunks_mut(BLOCK)
            .zip(self.steps[span].chunks_mut(BLOCK))
        {
            read_block(from, &mut errors[..values.len()])?;
            for ((value, step), &error) in values.iter_mut().zip(steps).zip(&errors) {
                let change = unzigzag(error).wrapping_add(if moves { *step } else { 0 });
                *value = value.wrapping_add(change);
                *step = if moves { change } else { *step };
            }
        }
        Some(())
    }
}

fn moves(cell: &Cell, stamp: Stamp) -> bool {
    cell.class != Class::WHOLE && !cell.is_guarded() && !stamp.is_before_step
}

/// What a writer and a reader both hold. Entities are laid out as in a history.
pub(crate) struct State {
    /// None until a keyframe.
    pub stamp: Option<Stamp>,
    since_keyframe: u32,
    /// For each kind, the index past the last that is coded.
    used: Box<[usize]>,
    occupants: Columns,
    counts: Columns,
    /// For each of so many `players`: the [`PLAYER_COLUMNS`], and then their input.
    inputs: Columns,
    pub players: usize,
    /// For each player, a bit for each slot whose entity they predict.
    pub predicting: Columns,
}

/// What a state is written from.
pub(crate) trait Source {
    fn used(&self, kind: &Kind) -> usize;
    /// Fills `out` from the kind's first slot on. Returns false, and need not, if nothing has
    /// changed.
    fn occupants(&self, kind: &Kind, out: &mut [Occupancy], is_needed: bool) -> bool;
    /// One cell's counts. They may be put together in `scratch`, from the `last` ones.
    fn column<'c>(
        &'c self,
        kind: &Kind,
        at: usize,
        last: &[i32],
        scratch: &'c mut [i32],
    ) -> &'c [i32];
    /// Fills `out` with that column of each player's.
    fn players(&self, _column: usize, _out: &mut [i32]) {}
    fn predicting(&self) -> &[i32] {
        &[]
    }
}

impl State {
    /// For a server's with so many `players`, or with none a client's. There is none that would
    /// take over 1 GiB.
    pub fn new(layout: &Layout, players: usize) -> Option<Self> {
        let last = layout
            .kinds()
            .last()
            .map(|kind| (kind.history.slots().end, kind.history.words().end));
        let (slots, words) = last.map_or((0, 0), |(slot, word)| (slot.get(), word));
        let inputs = players * (PLAYER_COLUMNS + layout.input_cells().len());
        let predicting = if layout.kinds().iter().any(Kind::is_switchable) {
            players * slots.div_ceil(32)
        } else {
            0
        };
        ((inputs + predicting) as u64 <= MAX_WORDS).then(|| Self {
            stamp: None,
            since_keyframe: 0,
            used: bytemuck::zeroed_slice_box(layout.kinds().len()),
            occupants: Columns::new(4 * slots),
            counts: Columns::new(words),
            inputs: Columns::new(inputs),
            players,
            predicting: Columns::new(predicting),
        })
    }

    /// The numbers that [`write`](Self::write) needs to work in.
    pub fn scratch(&self) -> Box<[i32]> {
        bytemuck::zeroed_slice_box(self.occupants.values.len().max(self.players))
    }

    /// The most bytes in an entry.
    pub fn most_bytes(&self) -> usize {
        [
            &self.occupants,
            &self.counts,
            &self.inputs,
            &self.predicting,
        ]
        .iter()
        .map(|it| 7 * it.values.len())
        .sum()
    }

    pub fn occupants(&self, kind: &Kind) -> &[Occupancy] {
        bytemuck::cast_slice(&self.occupants.values[self.occupant_span(kind)])
    }

    fn occupant_span(&self, kind: &Kind) -> Range<usize> {
        let first = 4 * kind.history.slot(0).get();
        first..first + 4 * self.used[kind.number()]
    }

    /// As the file has them, which may be outside their ranges.
    pub fn counts(&self, kind: &Kind) -> Rows<'_> {
        Rows::new(&self.counts.values, &kind.history)
    }

    pub fn player(&self, player: usize, column: usize) -> i32 {
        self.inputs.values[column * self.players + player]
    }

    fn clear(&mut self, layout: &Layout) {
        for kind in layout.kinds() {
            self.occupants.clear(self.occupant_span(kind));
            let used = 0..core::mem::take(&mut self.used[kind.number()]);
            (0..kind.history.cells())
                .for_each(|at| self.counts.clear(kind.history.column(at, &used)));
        }
        self.inputs.clear(0..self.inputs.values.len());
        self.predicting.clear(0..self.predicting.values.len());
    }

    pub fn write(
        &mut self,
        tape: &mut Tape,
        layout: &Layout,
        stamp: Stamp,
        source: &impl Source,
        scratch: &mut [i32],
    ) {
        let is_near = |last: &Stamp| (0..1 << 30).contains(&(stamp.tick - last.tick));
        let last = self.stamp.replace(stamp).filter(is_near);
        let last = last.filter(|_| self.since_keyframe < KEYFRAME_EVERY && !stamp.begins_session);
        self.since_keyframe = if last.is_some() {
            self.since_keyframe + 1
        } else {
            0
        };
        if last.is_none() {
            self.clear(layout);
        }
        tape.put(
            if last.is_some() {
                Tag::State
            } else {
                Tag::Keyframe
            },
            |out| {
                stamp.write(out, last);
                for kind in layout.kinds() {
                    let grown = source.used(kind).saturating_sub(self.used[kind.number()]);
                    out.small(grown as u32);
                    self.used[kind.number()] += grown;
                    let used = 0..self.used[kind.number()];
                    let span = self.occupant_span(kind);
                    let occupants = &mut scratch[..span.len()];
                    if source.occupants(kind, bytemuck::cast_slice_mut(occupants), grown > 0) {
                        self.occupants.write(out, span.start, occupants, false);
                    } else {
                        out.flag(false);
                    }
                    for (at, cell) in layout
                        .cells(kind)
                        .iter()
                        .enumerate()
                        .filter(|_| !used.is_empty())
                    {
                        let span = kind.history.column(at, &used);
                        let now = source.column(
                            kind,
                            at,
                            &self.counts.values[span.clone()],
                            &mut scratch[..used.end],
                        );
                        self.counts.write(out, span.start, now, moves(cell, stamp));
                    }
                }
                if self.players > 0 && !stamp.is_before_step {
                    for (column, start) in (0..self.inputs.values.len())
                        .step_by(self.players)
                        .enumerate()
                    {
                        source.players(column, &mut scratch[..self.players]);
                        self.inputs
                            .write(out, start, &scratch[..self.players], false);
                    }
                    self.predicting.write(out, 0, source.predicting(), false);
                }
            },
        );
    }

    pub fn read(&mut self, from: &mut Reader, layout: &Layout, is_keyframe: bool) -> Option<Stamp> {
        let stamp = Stamp::read(from, if is_keyframe { None } else { Some(self.stamp?) })?;
        if is_keyframe {
            self.clear(layout);
        }
        self.stamp = Some(stamp);
        for kind in layout.kinds() {
            self.used[kind.number()] +=
                from.below(kind.history.len() - self.used[kind.number()] + 1)?;
            let used = 0..self.used[kind.number()];
            self.occupants.read(from, self.occupant_span(kind), false)?;
            for (at, cell) in layout
                .cells(kind)
                .iter()
                .enumerate()
                .filter(|_| !used.is_empty())
            {
                self.counts
                    .read(from, kind.history.column(at, &used), moves(cell, stamp))?;
            }
        }
        if self.players > 0 && !stamp.is_before_step {
            for start in (0..self.inputs.values.len()).step_by(self.players) {
                self.inputs.read(from, start..start + self.players, false)?;
            }
            self.predicting
                .read(from, 0..self.predicting.values.len(), false)?;
        }
        (!from.is_overrun()).then_some(stamp)
    }
}
