//! Finding an entity by a name that a client gave it.

use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::Kind;
use crate::world::{PlayerRow, Slot, World};
use crate::{Entity, Player};

impl World<'_> {
    /// The slot of the spawn with that key which was made for `spawner`. A living one comes first.
    pub(crate) fn find_by_key(&self, key: Entity, spawner: Owner) -> Option<TableSlot> {
        let found = self
            .keyed(key)
            .filter(|(_, slot)| slot.key == key && slot.spawner == spawner);
        found
            .min_by_key(|(_, slot)| !slot.is_alive())
            .map(|(at, _)| at)
    }

    /// As [`present_handle`](Self::present_handle), for an effect's entity, which is named by its
    /// key.
    pub(crate) fn handle_for_key(&self, key: Entity) -> Entity {
        let slot = self.find_by_key(key, self.me);
        slot.map_or_else(
            || self.present_handle(key),
            |slot| self.table.slots()[slot].id,
        )
    }

    /// The server's id for what `player` calls `entity`. None if that is a spawn which it has not
    /// made.
    pub(crate) fn id_from(&self, player: Player, entity: Entity) -> Option<Entity> {
        if !entity.is_client_made() {
            return Some(entity);
        }
        let theirs = self
            .keyed(entity)
            .map(|(_, slot)| slot)
            .filter(|slot| slot.spawner == Owner::of(player));
        let named = theirs.filter(|slot| slot.answers_to(entity));
        let lateness = |slot: &Slot| entity.ticks_until(slot.key.to_bits().into());
        named
            .min_by_key(|slot| {
                (
                    !slot.is_alive(),
                    lateness(slot) != slot.late.into(),
                    lateness(slot),
                )
            })
            .map(|slot| slot.id)
    }

    /// Has the references in a client's stepped entities hold their targets' present handles.
    pub(crate) fn refresh_references(&mut self) {
        for nth in 0.. {
            let Some(slot) = self.table.nth_stepped(nth) else {
                break;
            };
            let kind = &self.layout.records()[usize::from(self.table.slots()[slot].kind)];
            if !kind.has_references() {
                continue;
            }
            let pool = kind.table;
            for (at, cell) in self.layout.cells(kind).iter().enumerate() {
                if cell.is_reference() {
                    let place = pool.word(at, pool.index(slot));
                    let handle = self.present_handle(Entity::from_word(self.table.counts()[place]));
                    self.table.set_count(cell, place, handle.to_word());
                }
            }
        }
    }

    /// Replaces each reference in a player's input by what `resolve` makes of it.
    pub(crate) fn resolve_input(&mut self, row: usize, resolve: impl Fn(&Self, Entity) -> Entity) {
        let cells = if self.layout.input().has_references() {
            self.layout.input_cells().len()
        } else {
            0
        };
        for at in 0..cells {
            if self.layout.input_cells()[at].is_reference() {
                let entity = resolve(self, Entity::from_word(self.players.input(row)[at]));
                self.players.input_mut(row)[at] = entity.to_word();
            }
        }
    }

    /// The slots of the kind that a key names.
    fn keyed(&self, key: Entity) -> impl Iterator<Item = (TableSlot, &Slot)> {
        let kind: Option<&Kind> = self
            .layout
            .kinds()
            .get(key.predicted_kind())
            .filter(|_| key.is_client_made());
        let first = kind.map_or(0, |kind| kind.table.slot(0).get());
        let used = kind.map_or(0, |kind| self.table.used(kind).end);
        let slots = (first..first + used).map(TableSlot::new);
        slots.map(|at| (at, &self.table.slots()[at]))
    }

    /// On the server, a client's handle finds nothing if it could mean the spawns of two players.
    pub(super) fn find_by_handle(&self, handle: Entity) -> Option<TableSlot> {
        if !self.is_server() {
            return self.find_by_key(handle, self.me);
        }
        let mut found = self
            .keyed(handle)
            .filter(|(_, slot)| slot.is_alive() && slot.answers_to(handle));
        found
            .next()
            .filter(|_| found.next().is_none())
            .map(|(at, _)| at)
    }
}

impl Slot {
    /// Whether its spawner's client may have given it that handle.
    fn answers_to(&self, handle: Entity) -> bool {
        let Ok(late) = u8::try_from(handle.ticks_until(self.key.to_bits().into())) else {
            return false;
        };
        let may_be_late = late == 0 || late == self.late || self.late == PlayerRow::LATE_UNKNOWN;
        !self.key.is_none() && may_be_late && self.key.earlier_by(late) == handle
    }
}
