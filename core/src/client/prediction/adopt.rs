//! Brings what the server has said into the world that the step sees.

use crate::checkpoint::kept;
use crate::client::replication::Replica;
use crate::ids::Owner;
use crate::schema::Kind;
use crate::world::{Role, Slot, World};

/// What [`adopt_occupants`] found.
#[derive(Default)]
pub(crate) struct Adoption {
    /// How many living entities the client predicts.
    pub predicted: usize,
    /// It has begun or ceased to predict an entity, or to own one that it predicts.
    pub has_switched: bool,
    /// Such a change waits for a snapshot that the prediction can start from.
    pub is_waiting: bool,
}

/// Gives each slot of the table the occupant that the replica has. A predicted entity gets no
/// values yet: those come with the next reset.
pub(crate) fn adopt_occupants(world: &mut World, replica: &Replica) -> Adoption {
    let mut adoption = Adoption::default();
    for number in 0..world.layout.kinds().len() {
        let kind = world.layout.kinds()[number];
        for index in 0..kind.scope.len() {
            adopt_occupant(world, replica, &kind, index, &mut adoption);
        }
    }
    adoption
}

fn adopt_occupant(
    world: &mut World,
    replica: &Replica,
    kind: &Kind,
    index: usize,
    adoption: &mut Adoption,
) {
    let id = world.history.ids[kind.history.slot(index)];
    let occupant = &replica.occupants[kind.history.slot(index)];
    let old = world.table.slots()[kind.table.slot(index)];
    if id.is_none() && old.id.is_none() {
        return;
    }
    let is_predicted = !id.is_none() && occupant.is_predicted != 0;
    let role = if is_predicted {
        Role::Predicted
    } else {
        Role::Remote
    };
    let changes_hands = (old.owner == world.me) != (occupant.owner == world.me);
    if old.id == id && occupant.is_live() && (old.role() != role || is_predicted && changes_hands) {
        if is_predicted
            && !replica
                .confirmed
                .is_some_and(|state| occupant.had_owner_in(state.snapshot))
        {
            adoption.is_waiting = true;
            adoption.predicted += usize::from(old.role() == Role::Predicted);
            return;
        }
        adoption.has_switched = true;
    }
    let mut slot = Slot::new(id, occupant.key, occupant.owner, kind, role);
    slot.born = occupant.spawned(world.send_interval).unwrap_or(old.born);
    slot.late = occupant.late;
    if occupant.is_own_spawn != 0 {
        slot.spawner = world.me;
    } else if occupant.owner == world.me {
        slot.spawner = Owner::NOBODY;
    }
    if !is_predicted {
        slot.set(Slot::ALIVE, occupant.is_live());
    } else if old.id == id {
        slot.keep_flags(&old);
    }
    adoption.predicted += usize::from(is_predicted && occupant.is_live());
    if slot != old {
        world.table.place(kind, index, slot);
    }
}

/// Gives remote entities their newest values.
pub(crate) fn adopt_values(world: &mut World, replica: &Replica) {
    let World { layout, table, .. } = world;
    for kind in layout.kinds() {
        let end = table.used(kind).end.min(kind.scope.len());
        let mut start = 0;
        while start < end {
            let slots = &table.slots()[kind.table.slots_of(&(start..end))];
            let remote = slots
                .iter()
                .take_while(|slot| slot.role() != Role::Predicted)
                .count();
            if remote > 0 {
                table.load(
                    layout,
                    kind,
                    &(start..start + remote),
                    &replica.latest(kind),
                );
            }
            start += remote + 1;
        }
    }
}

kept! {
    struct Adoption { predicted, has_switched, is_waiting }
}
