//! Brings what the server has said into the world that the step sees.

use crate::Entity;
use crate::client::replication::Replica;
use crate::schema::Kind;
use crate::world::{Role, Slot, World};

/// The server's entity has taken over from the spawn that predicted it, and moved to another index.
pub(in crate::client) struct Handover<'k> {
    pub kind: &'k Kind,
    pub from: usize,
    pub to: usize,
    pub predicted: Entity,
    pub entity: Entity,
}

/// Gives each slot of the table the occupant that the replica has. A predicted entity gets no values yet:
/// those come with the next reset. Returns how many living entities the client predicts.
pub(super) fn adopt_occupants(
    world: &mut World,
    replica: &Replica,
    mut hand_over: impl FnMut(&World, Handover),
) -> usize {
    let mut predicted = 0;
    for number in 0..world.layout.kinds().len() {
        let kind = &{ world.layout.kinds()[number] };
        for index in 0..kind.scope.len() {
            let id = world.history.ids[kind.history.slot(index)];
            let occupant = &replica.occupants[kind.history.slot(index)];
            let old = world.table.slots()[kind.table.slot(index)];
            if id.is_none() && old.id.is_none() {
                continue;
            }
            let is_predicted = !id.is_none() && kind.is_predicted_by(world.me, occupant.owner);
            let role = if is_predicted { Role::Predicted } else { Role::Remote };
            let mut slot = Slot::new(id, occupant.key, occupant.owner, kind, role);
            slot.set(
                Slot::ALIVE,
                if is_predicted { old.id == id && old.is_alive() } else { occupant.is_live() },
            );
            predicted += usize::from(is_predicted && occupant.is_live());
            if slot == old {
                continue;
            }
            world.table.place(kind, index, slot);
            if old.id != id
                && slot.identity(world.me) != id
                && let Some(from) = take_over_spawn(world, kind, index)
            {
                hand_over(world, Handover { kind, from, to: index, predicted: slot.key, entity: id });
            }
        }
    }
    world.table.save_slots();
    predicted
}

/// Lets the server's entity at `to` carry on from the spawn that predicted it. Returns where that was.
fn take_over_spawn(world: &mut World, kind: &Kind, to: usize) -> Option<usize> {
    let table = &mut world.table;
    let key = table.slots()[kind.table.slot(to)].key;
    let from = (kind.scope.len()..table.used(kind).end)
        .find(|&index| table.slots()[kind.table.slot(index)].id == key)?;
    let is_alive = table.slots()[kind.table.slot(from)].is_alive();
    table.edit_slot(kind.table.slot(from), |spawn| *spawn = Slot::default());
    table.set_flag(kind.table.slot(to), Slot::ALIVE, is_alive);
    table.copy_entity(kind, from, to);
    Some(from)
}

/// Gives remote entities their newest values.
pub(super) fn adopt_values(world: &mut World, replica: &Replica) {
    let World { layout, table, .. } = world;
    for kind in layout.kinds() {
        let end = table.used(kind).end.min(kind.scope.len());
        let mut start = 0;
        while start < end {
            let slots = &table.slots()[kind.table.slots_of(&(start..end))];
            let remote = slots.iter().take_while(|slot| slot.role() != Role::Predicted).count();
            if remote > 0 {
                table.load(layout, kind, &(start..start + remote), &replica.latest(kind));
            }
            start += remote + 1;
        }
    }
}
