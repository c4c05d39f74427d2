//! Lets the server's entity take over from the spawn that predicted it.

use crate::Entity;
use crate::client::Client;
use crate::client::presentation::{Entry, Move};
use crate::ids::TableSlot;
use crate::schema::Kind;
use crate::world::{Role, Slot, World};

/// How to find the spawn that predicted one of the server's entities.
#[derive(Clone, Copy)]
enum Match {
    /// By the tick of its press, or else by its own.
    Sure,
    /// The oldest living one from the second before: what made it reached the server late.
    Earlier,
}

/// Matches each entity that has just come, and that was spawned for this client.
pub(super) fn match_new_entities(client: &mut Client) {
    for number in 0..client.world.layout.kinds().len() {
        let kind = client.world.layout.kinds()[number];
        for how in [Match::Sure, Match::Earlier] {
            for index in 0..kind.scope.len() {
                if is_unmatched(&client.world, kind.table.slot(index)) {
                    take_over_spawn(client, &kind, index, how);
                }
            }
        }
    }
    client.world.table.save_slots();
}

fn is_unmatched(World { table, me, .. }: &World, at: TableSlot) -> bool {
    let slot = &table.slots()[at];
    table.is_replaced(at) && slot.identity(*me) != slot.id && table.first_handle(at).is_none()
}

/// Lets the server's entity at `to` carry on from the spawn that predicted it, if there is one.
fn take_over_spawn(client: &mut Client, kind: &Kind, to: usize, how: Match) {
    let World { table, layout, .. } = &mut client.world;
    let Slot {
        id: entity,
        key,
        late,
        ..
    } = table.slots()[kind.table.slot(to)];
    let second = layout.tick_rate as i32;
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
        return;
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
    kind.table
        .copy_entity(&mut client.prediction.previous, from, to);
    let is_alive = table.slots()[kind.table.slot(to)].is_alive();
    let is_shown = client.move_drawn(Move { kind, from, to }, entity);
    if is_shown || is_alive {
        client
            .presentation
            .events
            .push(Entry::confirmed(predicted, entity));
    }
}

/// Has references hold their targets' present handles: in the stepped entities, and in the states
/// that those are drawn from.
pub(super) fn rename_references(
    Client {
        world, prediction, ..
    }: &mut Client,
) {
    world.refresh_references();
    for slot in world.table.stepped() {
        let kind = world.kind_at(slot);
        for at in world.layout.references(kind) {
            let word = &mut prediction.previous[kind.table.word(at, kind.table.index(slot))];
            *word = world.present_handle(Entity::from_word(*word)).to_word();
        }
    }
}
