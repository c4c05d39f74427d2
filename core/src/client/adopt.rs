//! Brings what the server has said into the world that the step sees.

use super::Client;
use super::events::Entry;
use crate::schema::{IS_BARE_METAL, Kind};
use crate::world::{Everything, Role, Slot, World, Writable};

impl Client<'_> {
    /// Remote entities take their newest state. Predicted ones only get a slot, for a reset to fill.
    pub(super) fn adopt(&mut self) {
        if core::mem::take(&mut self.mirror.is_reshaped) {
            self.prediction.known = 0;
            for number in 0..self.world.layout.kinds().len() {
                let kind = self.world.layout.kinds()[number];
                (0..kind.view.len()).for_each(|index| self.adopt_slot(&kind, index));
            }
            self.world.table.save_slots();
            self.picture.is_outdated = true;
        }
        let World { layout, table, .. } = &mut self.world;
        if !IS_BARE_METAL {
            return Everything::restore(table, layout);
        }
        for slot in 0..table.slots.len() {
            if table.slots[slot].is_alive() {
                table.restore_entity(layout, slot);
            }
        }
    }

    fn adopt_slot(&mut self, kind: &Kind, index: usize) {
        let (id, known) =
            (self.world.history.ids[kind.past.slot(index)], self.mirror.known[kind.past.slot(index)]);
        let old = self.world.table.slots[kind.table.slot(index)];
        if id.is_none() && old.id.is_none() {
            return;
        }
        let is_predicted = !id.is_none() && kind.is_predicted_by(self.world.me, known.owner);
        let mut slot = Slot::new(
            id,
            known.key,
            known.owner,
            kind,
            if is_predicted { Role::Predicted } else { Role::Remote },
        );
        slot.set(Slot::ALIVE, if is_predicted { old.id == id && old.is_alive() } else { known.is_live() });
        self.prediction.known += usize::from(is_predicted && known.is_live());
        if slot == old {
            return;
        }
        self.world.table.place(kind, index, slot);
        if old.id != id && slot.identity(self.world.me) != id {
            self.hand_over(kind, index);
        }
    }

    /// Lets the server's entity at `to` carry on from the spawn that predicted it, if there is one.
    fn hand_over(&mut self, kind: &Kind, to: usize) {
        let table = &mut self.world.table;
        let Slot { id, key, .. } = table.slots[kind.table.slot(to)];
        let mut spawns = kind.view.len()..kind.table.len();
        let Some(from) = spawns.find(|&index| table.slots[kind.table.slot(index)].id == key) else { return };
        let spawn = core::mem::take(&mut table.slots[kind.table.slot(from)]);
        table.slots[kind.table.slot(to)].set(Slot::ALIVE, spawn.is_alive());
        for words in [&mut table.words, &mut table.counts, &mut self.prediction.previous] {
            kind.table.copy_entity(words, from, to);
        }
        if self.picture.hand_over(&self.world.layout, kind, from, to, id, &mut self.events) {
            self.events.push(Entry::confirmed(key, id, kind));
        }
    }
}
