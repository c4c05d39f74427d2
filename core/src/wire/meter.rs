//! What one connection costs and suffers, for a recording. A build or a match that records nothing has none.

#![cfg_attr(
    not(feature = "record"),
    allow(dead_code, reason = "only a recording reads it")
)]

use crate::schema::Kind;
use crate::storage::Buf;
use crate::time::Micros;

#[derive(Default)]
pub(crate) struct Meter(#[cfg(feature = "record")] pub Option<alloc::boxed::Box<Readings>>);

/// Since the recording last took them.
pub(crate) struct Readings {
    /// The bits from the server for each cell of the schema, and then for each record: an entity's are what says
    /// which slots are meant. After those, how often each record was sent.
    pub counts: Buf<'static, u64>,
    /// The same for a block that may yet be taken back.
    staged: Buf<'static, u32>,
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
    #[cfg(feature = "record")]
    pub fn new(layout: &crate::schema::Layout) -> alloc::boxed::Box<Self> {
        let (cells, records) = (layout.cell_count(), layout.records().len());
        let storage = &mut crate::storage::Storage::Heap;
        alloc::boxed::Box::new(Self {
            counts: storage.take(cells + 2 * records),
            staged: storage.take(cells + 2 * records),
            touched: [cells, 0],
            cells,
            records,
            charged: 0,
            round_trips: (0, 0),
            last_heard: None,
            longest_silence: 0,
        })
    }

    fn charge(&mut self, place: usize, bit: usize) {
        self.staged[place] += (bit - core::mem::replace(&mut self.charged, bit)) as u32;
    }
}

impl Meter {
    #[inline(always)]
    fn with(&mut self, note: impl FnOnce(&mut Readings)) {
        #[cfg(feature = "record")]
        if let Some(readings) = &mut self.0 {
            note(readings);
        }
        #[cfg(not(feature = "record"))]
        drop(note);
    }

    /// Begins a block of that kind at a packet's `bit`.
    #[inline]
    pub fn begin_block(&mut self, kind: &Kind, bit: usize) {
        self.with(|it| {
            it.charged = bit;
            it.touched[0] = it.touched[0].min(kind.cell_number(0));
            it.touched[1] = it.touched[1].max(kind.cell_number(kind.table.cells()));
        });
    }

    /// Charges a cell for all up to `bit`.
    #[inline]
    pub fn cell(&mut self, kind: &Kind, at: usize, bit: usize) {
        self.with(|it| it.charge(kind.cell_number(at), bit));
    }

    /// Charges the kind itself for all up to `bit`, which announces the values of so many entities.
    #[inline]
    pub fn operation(&mut self, kind: &Kind, entities: usize, bit: usize) {
        self.with(|it| {
            it.charge(it.cells + kind.number(), bit);
            it.staged[it.cells + it.records + kind.number()] += entities as u32;
        });
    }

    /// Counts the blocks since the last call, if they `are_kept`.
    #[inline]
    pub fn settle(&mut self, are_kept: bool) {
        self.with(|it| {
            let [first, end] = core::mem::replace(&mut it.touched, [it.cells, 0]);
            for places in [first..end.max(first), it.cells..it.staged.len()] {
                for (count, staged) in it.counts[places.clone()]
                    .iter_mut()
                    .zip(&mut it.staged[places])
                {
                    *count += u64::from(core::mem::take(staged) * u32::from(are_kept));
                }
            }
        });
    }

    /// Counts a message or an effect, or a piece of one.
    #[inline]
    pub fn message(&mut self, record: u16, bits: usize) {
        self.with(|it| {
            it.counts[it.cells + usize::from(record)] += bits as u64;
            it.counts[it.cells + it.records + usize::from(record)] += 1;
        });
    }

    #[inline]
    pub fn round_trip(&mut self, time: Micros) {
        self.with(|it| it.round_trips = (it.round_trips.0 + time.max(0), it.round_trips.1 + 1));
    }

    #[inline]
    pub fn begin_session(&mut self) {
        self.with(|it| it.last_heard = None);
    }

    /// Notes a sound packet from the peer.
    #[inline]
    pub fn heard(&mut self, now: Micros) {
        self.with(|it| {
            let silence = it.last_heard.replace(now).map_or(0, |last| now - last);
            it.longest_silence = it.longest_silence.max(silence);
        });
    }
}
