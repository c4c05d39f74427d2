//! Brings what the server has said into the world that the step sees.

use crate::Entity;
use crate::checkpoint::kept;
use crate::client::replication::Replica;
use crate::ids::Owner;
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

/// What [`adopt_occupants`] found.
#[derive(Default)]
pub(super) struct Adoption {
    /// How many living entities the client predicts.
    pub predicted: usize,
    /// It has begun or ceased to predict an entity, or to own one that it predicts.
    pub has_switched: bool,
    /// Such a change waits for a snapshot that the prediction can start from.
    pub is_waiting: bool,
}

/// Gives each slot of the table the occupant that the replica has. A predicted entity gets no values yet:
/// those come with the next reset.
pub(super) fn adopt_occupants(
    world: &mut World,
    replica: &Replica,
    mut hand_over: impl FnMut(&World, Handover),
) -> Adoption {
    let mut adoption = Adoption::default();
    for number in 0..world.layout.kinds().len() {
        let kind = &{ world.layout.kinds()[number] };
        let mut has_unmatched = false;
        for index in 0..kind.scope.len() {
            let is_own_spawn = adopt_occupant(world, replica, kind, index, &mut adoption);
            has_unmatched |=
                is_own_spawn && !take_over_spawn(world, kind, index, Match::Sure, &mut hand_over);
            world
                .table
                .set_flag(kind.table.slot(index), Slot::NEWBORN, is_own_spawn);
        }
        for index in 0..kind.scope.len() {
            let at = kind.table.slot(index);
            if has_unmatched
                && world.table.slots()[at].has(Slot::NEWBORN)
                && world.table.first_handle(at).is_none()
            {
                take_over_spawn(world, kind, index, Match::Earlier, &mut hand_over);
            }
            world.table.set_flag(at, Slot::NEWBORN, false);
        }
    }
    world.table.save_slots();
    adoption
}

/// Returns whether the slot now has a new entity that this client may have predicted.
fn adopt_occupant(
    world: &mut World,
    replica: &Replica,
    kind: &Kind,
    index: usize,
    adoption: &mut Adoption,
) -> bool {
    let id = world.history.ids[kind.history.slot(index)];
    let occupant = &replica.occupants[kind.history.slot(index)];
    let old = world.table.slots()[kind.table.slot(index)];
    if id.is_none() && old.id.is_none() {
        return false;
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
            return false;
        }
        adoption.has_switched = true;
    }
    let mut slot = Slot::new(id, occupant.key, occupant.owner, kind, role);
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
    old.id != id && slot.identity(world.me) != id
}

/// How to find the spawn that predicted one of the server's entities.
#[derive(Clone, Copy)]
enum Match {
    /// By the tick of its press, or else by its own.
    Sure,
    /// The oldest living one from the second before: what made it reached the server late.
    Earlier,
}

/// Lets the server's entity at `to` carry on from the spawn that predicted it, if there is one.
fn take_over_spawn(
    world: &mut World,
    kind: &Kind,
    to: usize,
    how: Match,
    hand_over: &mut impl FnMut(&World, Handover),
) -> bool {
    let table = &mut world.table;
    let Slot {
        id: entity,
        key,
        late,
        ..
    } = table.slots()[kind.table.slot(to)];
    let second = world.layout.tick_rate as i32;
    let candidates = (kind.scope.len()..table.used(kind).end).filter_map(|index| {
        let spawn = table.slots()[kind.table.slot(index)];
        let earlier = spawn.key.ticks_until(key.to_bits().into());
        let rank = match how {
            _ if spawn.role() != Role::Predicted => return None,
            Match::Sure if late > 0 && spawn.id == key.earlier_by(late) => 0,
            Match::Sure if spawn.key == key => 1,
            Match::Earlier if spawn.is_alive() && (1..=second).contains(&earlier) => -earlier,
            _ => return None,
        };
        Some((rank, !spawn.is_alive(), spawn.id, index))
    });
    let Some((.., predicted, from)) = candidates.min() else {
        return false;
    };
    let spawn = table.slots()[kind.table.slot(from)];
    table.edit_slot(kind.table.slot(from), |spawn| *spawn = Slot::default());
    table.edit_slot(kind.table.slot(to), |slot| {
        if slot.role() == Role::Predicted {
            slot.keep_flags(&spawn);
        }
    });
    table.keep_handle(kind.table.slot(to), predicted);
    table.copy_entity(kind, from, to);
    hand_over(
        world,
        Handover {
            kind,
            from,
            to,
            predicted,
            entity,
        },
    );
    true
}

/// Gives remote entities their newest values.
pub(super) fn adopt_values(world: &mut World, replica: &Replica) {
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
