//! The tick in which an entity gets another parent.

use super::calls::{MAX_CHAIN, parent_cell, pose_in};
use super::pose::Pose;
use crate::ids::TableSlot;
use crate::schema::{SUBTICKS, TELEPORTS};
use crate::world::{Role, Rows, States};
use crate::{Entity, Vec3, World};

/// How often an entity has teleported other than by changing its parent, which is in that `cell`.
pub(super) fn count_jumps(cell: Option<usize>, count: impl Fn(usize) -> i32) -> i32 {
    let changes_of_parent = cell.map_or(0, |cell| count(cell + 1));
    (count(TELEPORTS) - changes_of_parent) & 0xff
}

/// An entity's parent in `rows`, and its [jumps](count_jumps).
fn parent_and_jumps(world: &World, at: TableSlot, rows: &[i32]) -> (Entity, i32) {
    let kind = world.kind_at(at);
    let count = |cell| rows[kind.table.word(cell, kind.table.index(at))];
    let cell = parent_cell(&world.layout, kind);
    let parent = cell.map_or(Entity::NONE, |cell| Entity::from_word(count(cell)));
    (parent, count_jumps(cell, count))
}

/// Has an entity teleport if it steps on or off something that does in the same piece of work.
/// Nothing else would tell that from a step between two things which are drawn at other moments.
pub(super) fn pass_on_teleports(world: &mut World) {
    if !world.table.are_words_dirty() {
        return;
    }
    for number in 0..world.layout.kinds().len() {
        let kind = world.layout.kinds()[number];
        for index in world.table.used(&kind).take_while(|_| kind.is_relative()) {
            if has_changed_to_or_from_a_jumper(world, kind.table.slot(index)) {
                let count = &mut world.table.words_mut()[kind.table.word(TELEPORTS, index)];
                *count = count.wrapping_add(1) & 0xff;
            }
        }
    }
}

fn has_changed_to_or_from_a_jumper(world: &World, at: TableSlot) -> bool {
    let table = &world.table;
    let then_and_now =
        |at| [table.counts(), table.words()].map(|rows| parent_and_jumps(world, at, rows));
    let has_jumped = |at| {
        let [(_, before), (_, now)] = then_and_now(at);
        table.was_committed(at) && before != now
    };
    let [(old, _), (new, _)] = then_and_now(at);
    let mut parents = [old, new]
        .into_iter()
        .filter_map(|parent| table.find(parent));
    old != new
        && table.was_committed(at)
        && !has_jumped(at)
        && parents.any(|parent| world.ancestry(parent).take(MAX_CHAIN).any(has_jumped))
}

/// Measures the poses in `counts`, which are of the tick before or after the present one, from the
/// parents that their entities have now. The two ticks can then be blended.
pub(super) fn measure_from_present_parents(world: &World, counts: &mut [i32]) {
    let layout = &world.layout;
    for at in world.table.stepped() {
        let kind = world.kind_at(at);
        let Some(cell) = parent_cell(layout, kind) else {
            continue;
        };
        let (other_parent, other_jumps) = parent_and_jumps(world, at, counts);
        let (parent, jumps) = parent_and_jumps(world, at, world.table.counts());
        if other_parent == parent || other_jumps != jumps {
            continue;
        }
        let states: States = &|at, look| {
            let kind = world.kind_at(at);
            let is_stepped = world.table.slots()[at].role() != Role::Remote;
            let rows = Rows::new(
                if is_stepped {
                    counts
                } else {
                    world.table.counts()
                },
                &kind.table,
            );
            look(&|cell| layout.cells(kind)[cell].word(rows.get(cell, kind.table.index(at))));
        };
        let pose = measured_from(world, at, parent, states);
        let place = |cell| kind.table.word(cell, kind.table.index(at));
        pose.write(layout, kind, &mut |cell, word| {
            counts[place(cell)] = layout.cells(kind)[cell].round(word).0
        });
        for place in [TELEPORTS, cell, cell + 1].map(place) {
            counts[place] = world.table.counts()[place];
        }
    }
}

/// Where a remote entity is on its parent at the `moment` in subticks, if just one snapshot has come
/// since it got that parent. The engine has no line to carry on then, and would have it stand still.
pub(super) fn carry_on(world: &World, at: TableSlot, teleports: i32, moment: i64) -> Option<Vec3> {
    let World {
        layout, history, ..
    } = world;
    let kind = world.kind_at(at);
    let index = kind.table.index(at);
    let cell = parent_cell(layout, kind).filter(|_| index < kind.scope.len())?;
    let have = history.have[kind.history.slot(index)];
    let newest = have.trailing_zeros();
    let before = Some(have & have.wrapping_sub(1))
        .filter(|&older| older != 0)?
        .trailing_zeros();
    let [old, new] = [before, newest].map(|age| history.rows(kind, age).only(index));
    let jumps = |rows: Rows| count_jumps(Some(cell), |cell| rows.get(cell, 0));
    if new.get(TELEPORTS, 0) != teleports
        || old.get(TELEPORTS, 0) == teleports
        || jumps(old) != jumps(new)
    {
        return None;
    }

    let states: States = &|at, look| {
        let kind = world.kind_at(at);
        let index = kind.table.index(at);
        let is_held =
            index < kind.scope.len() && history.holds(kind.history.slot(index), before.into());
        let rows = if is_held {
            history.rows(kind, before)
        } else {
            world.table.count_rows(kind)
        };
        look(&|cell| layout.cells(kind)[cell].word(rows.get(cell, index)));
    };
    let from = measured_from(world, at, Entity::from_word(new.get(cell, 0)), states).position;
    let to = Pose::read(layout, kind, &|cell| {
        layout.cells(kind)[cell].word(new.get(cell, 0))
    })
    .position;
    let per_snapshot = SUBTICKS * world.send_interval.ticks();
    let past = (moment - (history.newest.0 - i64::from(newest)) * per_snapshot) as f32
        / per_snapshot as f32;
    Some(to + (to - from) * (past.min(history.max_ahead) / (before - newest) as f32))
}

/// An entity's pose in those `states`, as measured from that parent.
fn measured_from(world: &World, at: TableSlot, parent: Entity, states: States) -> Pose {
    let pose_of = |at| pose_in(world, at, states, MAX_CHAIN);
    let carrier = world.table.find(parent).map_or(Pose::default(), pose_of);
    carrier.inverse().carry(pose_of(at))
}
