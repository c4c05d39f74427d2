//! Who was in each of the server's slots in its last ticks. The history keeps the values of an
//! entity that has despawned, but not whose they were.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::Table;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tenant {
    pub id: Entity,
    pub owner: Owner,
    /// A slot keeps the state in which its entity died until another takes it.
    pub is_alive: u16,
}

stored! {
    pub(crate) struct Roll(sizes: &Sizes, ticks: usize) {
        slices {
            /// A ring with a row for each tick.
            tenants: [Tenant; ticks * sizes.table.slots],
        }
        fixed {
            ticks: usize = ticks,
            slots: usize = sizes.table.slots,
            pub newest: TickNumber = TickNumber(0),
        }
    }
}

impl Roll<'_> {
    pub fn call(&mut self, layout: &Layout, table: &Table, tick: TickNumber) {
        self.newest = tick;
        let row = &mut self.tenants[tick.place(self.ticks) * self.slots..];
        for kind in layout.kinds() {
            let slots = kind.table.slots_of(&table.used(kind));
            for (tenant, slot) in row[slots.start.get()..]
                .iter_mut()
                .zip(&table.slots()[slots])
            {
                *tenant = Tenant {
                    id: slot.id,
                    owner: slot.owner,
                    is_alive: slot.is_alive().into(),
                };
            }
        }
    }

    /// That entity after that tick, if it was in its slot.
    pub(super) fn find(&self, entity: Entity, tick: TickNumber) -> Option<Tenant> {
        let at: TableSlot = entity.slot();
        let is_kept =
            (0..self.ticks as i64).contains(&(self.newest - tick)) && at.get() < self.slots;
        let tenant = is_kept.then(|| self.tenants[tick.place(self.ticks) * self.slots + at.get()]);
        tenant.filter(|it| it.id == entity)
    }
}
