//! Puts each snapshot into the history, which all clients share, and notes what it changed.

use crate::ids::TableSlot;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::SnapshotNumber;
use crate::wire::WriteColumns;
use crate::world::World;

stored! {
    pub(crate) struct Snapshots(sizes: &Sizes) {
        per_slot {
            /// For how many snapshots nothing that watchers are sent has changed.
            pub rested: [TableSlot => u16; sizes.table.slots],
        }
        slices {
            /// For each cell of the schema, the last snapshot in which it changed for any entity.
            pub cells_changed: [SnapshotNumber; sizes.cells],
            /// The low bits of the same for each entity's cell, laid out like the table's words.
            pub words_changed: [u32; sizes.table.words],
        }
        fixed {
            pub write_sparse: Option<WriteColumns> = None,
        }
        values {
            /// Whether anything has spawned, despawned or changed hands since the snapshot before.
            pub have_slots_changed: bool = true,
            slots_version: Option<u32> = Some(0),
        }
    }
}

impl Snapshots<'_> {
    /// Makes the committed world the history's newest snapshot.
    pub fn record(&mut self, world: &mut World, snapshot: SnapshotNumber) {
        let World {
            layout,
            table,
            history,
            ..
        } = world;
        history.advance(snapshot);
        self.have_slots_changed = self.slots_version != table.slots_version();
        self.slots_version = table.slots_version();
        for kind in layout.kinds() {
            let used = table.used(kind);
            let rested = &mut self.rested[kind.table.slots_of(&used)];
            rested
                .iter_mut()
                .for_each(|rested| *rested = rested.saturating_add(1));
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let counts = table.count_rows(kind).part(at, &used);
                let kept = &mut history.snapshot_mut(0)[kind.history.column(at, &used)];
                // Room in a list that is never used is never written, so a host never maps it.
                if !cell.is_guarded() || kept != counts {
                    kept.copy_from_slice(counts);
                }
                let before = history.rows(kind, 1).part(at, &used);
                if before == counts {
                    continue;
                }
                self.cells_changed[kind.cell_number(at)] = snapshot;
                let changed = &mut self.words_changed[kind.table.column(at, &used)];
                for (changed, (old, new)) in changed.iter_mut().zip(before.iter().zip(counts)) {
                    *changed = if old == new {
                        *changed
                    } else {
                        snapshot.0 as u32
                    };
                }
                if cell.is_sent(false) {
                    for (rested, (old, new)) in rested.iter_mut().zip(before.iter().zip(counts)) {
                        *rested *= u16::from(old == new);
                    }
                }
            }
            if self.have_slots_changed {
                history.follow_occupants(table, kind);
            }
            history.hold(kind.history.slots_of(&used), 0);
        }
    }
}
