//! An insertion or a removal moves all of a list's later items. A splice says so, and they are then
//! coded against the places that they came from.

use heapless::Vec;

use crate::bits::{Reader, Writer};
use crate::schema::{Cell, Counts, Item};
use crate::wire::Relation;

/// A splice must spare more than so many errors to pay for itself.
const COST: usize = 2;

/// Those of one block.
pub(crate) type Splices = Vec<Splice, 16>;

#[derive(Clone, Copy)]
pub(crate) struct Splice {
    /// Which of the block's moved entities has the list.
    pub entity: u8,
    guard: u16,
    /// The first item that is no longer in its place.
    first: u16,
    /// How many items were inserted there, or below zero removed.
    shift: i16,
}

/// One of a block's moved entities, as it is now and as its baseline has it.
pub(crate) struct Edit<'e> {
    pub cells: &'e [Cell],
    pub relation: Relation,
    pub entity: u8,
    pub now: Counts<'e>,
    pub base: Counts<'e>,
}

impl Splice {
    /// Adds a splice for each of an entity's lists that gains by one, while there is room.
    pub fn find(splices: &mut Splices, edit: &Edit) {
        let Edit {
            cells, relation, ..
        } = *edit;
        let mut guard = 0;
        while let Some(cell) = cells.get(guard).filter(|_| !splices.is_full()) {
            let is_list = cell.item_cells > 0 && cell.max > 1 && relation.gets(cell);
            let found = is_list.then(|| Self::best(edit, guard)).flatten();
            splices.extend(found);
            guard = found.map_or(guard + 1, |splice| splice.span(cells).end);
        }
    }

    fn best(edit: &Edit, guard: usize) -> Option<Self> {
        let Edit {
            cells,
            relation,
            entity,
            now,
            base,
        } = *edit;
        let list = Self {
            entity,
            guard: guard as u16,
            first: 0,
            shift: 0,
        };
        let item = list.item(cells);
        let used = list.span(cells).start..item.span(now(guard).max(base(guard)) as usize).start;
        let changed = used
            .clone()
            .find(|&at| relation.gets(&cells[at]) && now(at) != base(at))?;
        let unmoved = Self {
            first: ((changed - used.start) / item.cells) as u16,
            ..list
        };
        let errors = |splice: &Self| {
            let sent = splice.span(cells).filter(|&at| relation.gets(&cells[at]));
            sent.filter(|&at| now(at) != splice.guess(cells, at, base))
                .count()
        };
        let bar = errors(&unmoved).checked_sub(COST).filter(|&bar| bar > 0)?;
        let shifts = [(now(guard) - base(guard)) as i16, 1, -1]
            .into_iter()
            .filter(|&shift| shift != 0);
        let splices = shifts
            .map(|shift| Self { shift, ..unmoved })
            .map(|splice| (errors(&splice), splice));
        splices
            .min_by_key(|(errors, _)| *errors)
            .filter(|(errors, _)| *errors < bar)
            .map(|(_, splice)| splice)
    }

    fn item(&self, cells: &[Cell]) -> Item {
        let guard = self.guard.into();
        Item {
            guard,
            index: self.first.into(),
            cells: cells[guard].item_cells.into(),
        }
    }

    /// The cells that it speaks of: from its first item to the end of the list's room.
    pub fn span(&self, cells: &[Cell]) -> core::ops::Range<usize> {
        let item = self.item(cells);
        item.span(item.index).start..item.span(cells[item.guard].max as usize).start
    }

    /// The count that cell `at` of its span has if the items did nothing but move.
    pub fn guess(&self, cells: &[Cell], at: usize, base: Counts) -> i32 {
        let source =
            at.wrapping_add_signed(-isize::from(self.shift) * self.item(cells).cells as isize);
        if self.span(cells).contains(&source) {
            base(source)
        } else {
            cells[at].initial()
        }
    }

    pub fn write_all(out: &mut Writer, splices: &Splices) {
        for splice in splices {
            out.flag(true);
            [splice.entity.into(), splice.guard, splice.first]
                .into_iter()
                .for_each(|it| out.small(it.into()));
            out.signed(splice.shift.into());
        }
        out.flag(false);
    }

    pub fn read_all(from: &mut Reader, cells: &[Cell], moved: usize) -> Option<Splices> {
        let mut splices = Splices::new();
        while from.flag() {
            let entity = from.below(moved)? as u8;
            let guard = from
                .below(cells.len())
                .filter(|&guard| cells[guard].item_cells > 0)?;
            let first = from.below(cells[guard].max as usize)? as u16;
            let shift = from.signed()?.try_into().ok()?;
            splices
                .push(Self {
                    entity,
                    guard: guard as u16,
                    first,
                    shift,
                })
                .ok()?;
        }
        Some(splices)
    }
}
