//! What one connection has cost and suffered since the recording last asked.

use alloc::boxed::Box;
use core::any::Any;

use crate::observer::Observed;
use crate::schema::{Kind, Layout};
use crate::time::Micros;
use crate::wire::{Meter, Tally};

pub(crate) struct Readings {
    /// The bits from the server for each cell of the schema, and then for each record: an entity's
    /// are what says which slots are meant. After those, how often each record was sent.
    pub counts: Box<[u64]>,
    /// The same for a block that may yet be taken back.
    staged: Box<[u32]>,
    /// The first of the cells that `staged` may have counts for, and the one after the last.
    touched: [usize; 2],
    cells: usize,
    records: usize,
    /// The bit up to which the block at hand has been charged.
    charged: usize,
    /// The sum of the round trips, and how many there were.
    pub round_trips: (Micros, i64),
    pub last_heard: Option<Micros>,
    pub longest_silence: Micros,
}

impl Readings {
    /// A meter that keeps such readings.
    pub fn meter(layout: &Layout) -> Meter {
        let cells = layout.cells.len();
        let records = layout.records().len();
        Observed(Some(Box::new(Self {
            counts: bytemuck::zeroed_slice_box(cells + 2 * records),
            staged: bytemuck::zeroed_slice_box(cells + 2 * records),
            touched: [cells, 0],
            cells,
            records,
            charged: 0,
            round_trips: (0, 0),
            last_heard: None,
            longest_silence: 0,
        })))
    }

    pub fn of(meter: &mut Meter) -> Option<&mut Self> {
        (meter.get()? as &mut dyn Any).downcast_mut()
    }

    fn charge(&mut self, place: usize, bit: usize) {
        self.staged[place] += (bit - self.charged) as u32;
        self.charged = bit;
    }
}

impl Tally for Readings {
    fn begin_block(&mut self, kind: &Kind, bit: usize) {
        self.charged = bit;
        self.touched[0] = self.touched[0].min(kind.cell_number(0));
        self.touched[1] = self.touched[1].max(kind.cell_number(kind.table.cells()));
    }

    fn cell(&mut self, kind: &Kind, at: usize, bit: usize) {
        self.charge(kind.cell_number(at), bit);
    }

    fn operation(&mut self, kind: &Kind, entities: usize, bit: usize) {
        self.charge(self.cells + kind.number(), bit);
        self.staged[self.cells + self.records + kind.number()] += entities as u32;
    }

    fn settle(&mut self, are_kept: bool) {
        let [first, end] = core::mem::replace(&mut self.touched, [self.cells, 0]);
        for places in [first..end.max(first), self.cells..self.staged.len()] {
            for (count, staged) in self.counts[places.clone()]
                .iter_mut()
                .zip(&mut self.staged[places])
            {
                *count += u64::from(core::mem::take(staged) * u32::from(are_kept));
            }
        }
    }

    fn message(&mut self, record: u16, bits: usize) {
        self.counts[self.cells + usize::from(record)] += bits as u64;
        self.counts[self.cells + self.records + usize::from(record)] += 1;
    }

    fn round_trip(&mut self, time: Micros) {
        self.round_trips.0 += time.max(0);
        self.round_trips.1 += 1;
    }

    fn begin_session(&mut self) {
        self.last_heard = None;
    }

    fn heard(&mut self, now: Micros) {
        let silence = self.last_heard.replace(now).map_or(0, |last| now - last);
        self.longest_silence = self.longest_silence.max(silence);
    }
}
