//! Prediction: the world as this client has stepped it. It reads the replica, and is the only writer of the
//! client's table. Where the server's state differs from what was predicted, it rolls back and replays.

mod adopt;
mod effects;
mod inputs;
mod records;

pub(super) use adopt::Handover;
use effects::Effects;
use inputs::Inputs;
pub use records::Misprediction;
use records::{Records, Verdict, is_confirmed};

use super::replication::{News, Replica};
use crate::ids::TableSlot;
use crate::log::log;
use crate::parts::Confirmed;
use crate::schema::{Kind, Sizes, TELEPORTS};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::wire::Revision;
use crate::world::{Role, Rows, Sample, Slot, World};

stored! {
    pub(super) struct Prediction(sizes: &Sizes, ticks: usize, values: usize, effects: usize) {
        slices {
            /// The table's counts before the newest step. A frame is drawn between these and the present ones.
            previous: [i32; sizes.table.words],
        }
        parts {
            pub inputs: Inputs(sizes, ticks),
            pub effects: Effects(sizes, effects),
            records: Records(ticks, values),
        }
        values {
            /// The newest tick that has an input.
            pub tick: TickNumber = TickNumber(0),
            /// The tick of the server's state that the prediction was last compared with.
            pub compared: Option<TickNumber> = None,
            must_replay: bool = false,
            /// The last replay for want of a record to compare with.
            last_blind_replay: TickNumber = TickNumber::MIN,
            /// Whether this session has stepped a new tick.
            pub has_stepped: bool = false,
            pub last_misprediction: Option<Misprediction> = None,
        }
    }
}

impl Prediction<'_> {
    /// Begins a session after `tick`. Only local entities live on.
    pub fn reset(&mut self, world: &mut World, tick: TickNumber, revision: Revision) {
        for kind in world.layout.kinds() {
            for at in world.table.used(kind).map(|index| kind.table.slot(index)) {
                if world.table.slots()[at].role() != Role::Local {
                    world.table.set_flag(at, Slot::ALIVE, false);
                }
            }
        }
        world.table.save_slots();
        self.tick = tick;
        self.compared = None;
        self.must_replay = false;
        self.has_stepped = false;
        self.last_blind_replay = TickNumber::MIN;
        self.inputs.new_session(revision.drawn_time_shift(world.layout.tick_rate));
        self.effects.reset();
    }

    /// Brings the replica's news into the table. `hand_over` hears of each predicted spawn that is confirmed.
    pub fn adopt(
        &mut self,
        world: &mut World,
        replica: &Replica,
        news: News,
        mut hand_over: impl FnMut(&World, &Handover),
    ) {
        if news.has_new_occupants {
            self.records.expected = adopt::adopt_occupants(world, replica, |world, handover| {
                handover.kind.table.copy_entity(&mut self.previous, handover.from, handover.to);
                hand_over(world, &handover);
            });
        }
        if news.oldest_age.is_some() {
            adopt::adopt_values(world, replica);
        }
    }

    /// Compares the prediction with the server's newest state, once. Returns whether it was wrong.
    pub fn compare(&mut self, world: &World, replica: &Replica) -> bool {
        let Some((tick, age)) =
            confirmed_state(world, replica).filter(|&(tick, _)| self.compared != Some(tick))
        else {
            return false;
        };
        self.compared = Some(tick);
        self.tick = self.tick.max(tick);
        let verdict = match self.inputs.confirm(tick) {
            Confirmed::Held(position) => self.records.compare(world, replica, position, tick, age),
            // On a round trip longer than the window no tick has a record, and a few replays a second must do.
            _ if self.inputs.is_full()
                && tick < self.last_blind_replay + i64::from(world.layout.tick_rate / 4) =>
            {
                Verdict::Agrees
            }
            Confirmed::Stale | Confirmed::Missing => {
                self.last_blind_replay = tick;
                Verdict::Take
            }
        };
        self.must_replay |= !matches!(verdict, Verdict::Agrees);
        let Verdict::Wrong(misprediction) = verdict else { return false };
        log!(debug, "mispredicted {}", misprediction.place);
        self.last_misprediction = Some(misprediction);
        true
    }

    /// Whether a replay is called for, and there is a state to begin it from.
    pub fn can_replay(&self, world: &World, replica: &Replica) -> bool {
        self.must_replay && confirmed_state(world, replica).is_some()
    }

    /// Makes `target` the next tick, unless it is the newest already: returns whether it did. The ticks
    /// between are not stepped but replayed, with the held input, and only as many as the window holds.
    pub fn jump(&mut self, world: &World, target: TickNumber, drawn: i64) -> bool {
        let target = self.compared.map_or(target, |compared| target.max(compared + 1));
        if target == self.tick {
            return false;
        }
        if target < self.tick {
            self.inputs.new_epoch(target);
            self.tick = self.compared.unwrap_or(target - 1);
        }
        self.tick = self.tick.max(target - self.inputs.capacity() as i64);
        while self.tick + 1 < target {
            self.take_input(world, drawn, false);
        }
        self.must_replay = true;
        true
    }

    /// Moves on to a new tick, and returns whether to step it. Before the first state has come there is
    /// nothing to step, but inputs flow all the same, since the first of them completes the join.
    pub fn next_tick(&mut self, world: &World, drawn: i64) -> bool {
        self.take_input(world, drawn, true);
        self.has_stepped = self.compared.is_some();
        self.has_stepped
    }

    fn take_input(&mut self, world: &World, drawn: i64, takes_presses: bool) {
        self.tick += 1;
        self.inputs.take(&world.layout, self.tick, drawn, takes_presses);
        self.records.skip(self.inputs.position(self.tick));
    }

    /// Makes the predicted entities what the server's newest state says, and removes any that it lacks.
    pub fn roll_back(&mut self, world: &mut World, replica: &Replica) {
        let Some((tick, age)) = confirmed_state(world, replica) else { return };
        self.must_replay = false;
        world.tick = tick;
        for kind in world.layout.kinds() {
            for index in world.table.used(kind) {
                let at = kind.table.slot(index);
                if world.table.slots()[at].role() != Role::Predicted {
                    continue;
                }
                let exists = is_confirmed(world, replica, kind, index, age);
                world.table.edit_slot(at, |slot| {
                    if slot.is_alive() && slot.id.is_client_made() {
                        slot.set(Slot::REFUTED, true);
                    }
                    slot.set(Slot::ALIVE, exists);
                });
                if exists {
                    world.table.load(
                        &world.layout,
                        kind,
                        &(index..index + 1),
                        &world.history.rows(kind, age),
                    );
                    self.remember(world, at);
                }
            }
        }
        world.table.save_slots();
        self.effects.begin_replay(self.inputs.ticks().start - 1);
    }

    pub fn begin_step(&mut self, world: &mut World, tick: TickNumber, is_replay: bool) {
        let row = self.inputs.row(tick);
        world.tick = tick;
        world.players.input_mut(0).copy_from_slice(row);
        world.players.rows[0].drawn_time = self.inputs.drawn_time(&world.layout, tick);
        // Only the newest tick is drawn, so a replay's earlier ones need no state to draw from.
        if self.inputs.is_newest(tick) {
            if is_replay {
                self.settle_jumps(world);
            }
            for slot in world.table.stepped() {
                // A replay leaves local entities alone.
                if !is_replay || world.table.slots()[slot].role() != Role::Local {
                    self.remember(world, slot);
                }
            }
        }
        world.begin_step(is_replay);
    }

    /// Records the result of the step, and takes the effects that it raised if they are to be shown.
    pub fn end_step(&mut self, world: &mut World, shows_effects: bool) {
        if self.inputs.is_newest(world.tick) {
            self.settle_jumps(world);
        }
        self.records.record(world, self.inputs.position(world.tick));
        self.effects.take_raised(world, shows_effects);
    }

    /// Has what just spawned or teleported drawn where it is, and not on its way from elsewhere.
    pub fn settle_jumps(&mut self, world: &mut World) {
        let mut any_fresh = false;
        for slot in world.table.stepped() {
            let pool = &world.kind_at(slot).table;
            let teleports = pool.word(TELEPORTS, pool.index(slot));
            let is_fresh = world.table.slots()[slot].has(Slot::FRESH);
            if is_fresh || self.previous[teleports] != world.table.counts()[teleports] {
                self.remember(world, slot);
            }
            any_fresh |= is_fresh;
        }
        if any_fresh {
            world.table.clear_flag(Slot::FRESH);
            world.table.save_slots();
        }
    }

    /// Ends the frame's steps. The places of the client's own spawns that are alive now stay theirs
    /// until the next frame has ended, so that it can report how they went.
    pub fn end_frame(&mut self, world: &mut World) {
        for kind in world.layout.kinds() {
            for index in kind.scope.len()..world.table.used(kind).end {
                world
                    .table
                    .edit_slot(kind.table.slot(index), |slot| slot.set(Slot::RESERVED, slot.is_alive()));
            }
        }
        world.table.save_slots();
    }

    /// The moment `share` of the way through the newest step.
    pub fn sample<'s>(&'s self, world: &'s World, kind: &Kind, share: f32) -> Sample<'s> {
        Sample::between(Rows::new(&self.previous, &kind.table), world.table.count_rows(kind), share)
    }

    pub fn oversized_ticks(&self) -> u64 {
        self.records.overflows
    }

    /// Makes an entity's present state the one to draw from.
    fn remember(&mut self, world: &World, slot: TableSlot) {
        let (previous, counts) = (&mut *self.previous, world.table.counts());
        world.table.entity_cells(&world.layout, slot).each(|_, place| previous[place] = counts[place]);
    }
}

/// The tick and the age of the newest snapshot that holds the whole predicted set.
fn confirmed_state(world: &World, replica: &Replica) -> Option<(TickNumber, u32)> {
    let snapshot = replica.confirmed?.snapshot;
    Some((world.send_interval.tick_of(snapshot), world.history.age_of(snapshot)?))
}
