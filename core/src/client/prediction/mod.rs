//! Prediction: the world as this client has stepped it. It reads the replica, and is the only
//! writer of the client's table. Where the server's state differs from what was predicted, it rolls
//! back and replays.

mod adopt;

pub(crate) mod inputs;

pub(crate) mod records;

use adopt::Adoption;
pub(crate) use adopt::adopt_values;
pub(crate) use inputs::GivenInput;
use inputs::Inputs;

pub use records::Misprediction;
use records::{Miss, Verdict, is_confirmed};

use super::replication::{News, Replica};
use crate::ids::TableSlot;
use crate::log::log;
use crate::parts::Confirmed;
use crate::schema::{Blend, Class, Kind, Layout, Sizes, TELEPORTS};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::wire::PressTimeout;
use crate::world::{Role, Rows, Sample, Slot, World};

/// Where there are threads, a client can be read from several.
#[cfg(feature = "std")]
type Once<T> = std::sync::OnceLock<T>;
#[cfg(not(feature = "std"))]
type Once<T> = core::cell::OnceCell<T>;

stored! {
    pub(crate) struct Prediction(sizes: &Sizes, ticks: usize) {
        slices {
            /// The table's counts before the newest step. A frame is drawn between these and the
            /// present ones.
            pub previous: [i32; sizes.table.words],
        }
        parts {
            pub inputs: Inputs(sizes, ticks),


        }
        fixed {
            /// It serves only the events of the frame that found it.
            last_miss: Option<Miss> = None,
            /// The same with its names, once the game has asked.
            named: Once<Misprediction> = Once::new(),
        }
        values {
            /// The newest tick that has an input.
            pub tick: TickNumber = TickNumber(0),
            /// The newest that has been stepped, which is earlier by the input's delay.
            pub stepped: TickNumber = TickNumber(0),
            /// The tick of the server's state that the prediction was last compared with.
            pub compared: Option<TickNumber> = None,
            must_replay: bool = false,
            /// That state lacks a press that was due by then.
            pub has_late_press: bool = false,
            /// The server has been silent for so long that the steps wait for it.
            is_unheard: bool = false,
            /// A tick has been due that was not stepped, for that or because the steps are ahead.
            pub is_waiting: bool = false,
            /// The table has changed since a feature last cleared this.
            pub has_changed: bool = true,
            /// What the last adoption of the replica's occupants found.
            adoption: Adoption = Adoption::default(),
            /// The newest step spawned or despawned something, which is shown when the drawn moment
            /// gets there. All else that it did waits for that, so that the tick is shown whole.
            pub holds_newest: bool = false,
            /// How many ticks did not fit their record.
            pub oversized_ticks: u64 = 0,
            /// The last replay for want of a record to compare with.
            last_blind_replay: TickNumber = TickNumber::MIN,
            /// Whether this session has stepped a new tick.
            pub has_stepped: bool = false,

        }
    }
    sound if |it| [it.tick, it.stepped, it.compared.unwrap_or(it.tick)].iter().all(|tick| tick.is_reachable())
        && (it.is_unheard || (-1024..=256).contains(&(it.tick - it.stepped)))
        && it.compared.is_none_or(|compared| compared <= it.tick);
}

impl Prediction<'_> {
    /// Begins a session after `tick`. Only local entities live on.
    pub fn reset(&mut self, world: &mut World, tick: TickNumber, press_timeout: PressTimeout) {
        for kind in world.layout.kinds() {
            for at in world.table.used(kind).map(|index| kind.table.slot(index)) {
                if world.table.slots()[at].role() != Role::Local {
                    world
                        .table
                        .set_flag(at, Slot::ALIVE | Slot::BORN | Slot::DYING, false);
                }
            }
        }
        world.table.save_slots();
        self.tick = tick;
        self.stepped = tick;
        self.compared = None;
        self.must_replay = false;
        self.has_stepped = false;
        self.last_blind_replay = TickNumber::MIN;
        self.adoption = Adoption::default();
        self.is_unheard = false;
        self.is_waiting = false;
        self.inputs
            .new_session(press_timeout.ticks(world.layout.tick_rate));
    }

    /// Gives the table the replica's entities, if those may have changed. Returns whether it did,
    /// and then the caller saves the table's slots.
    #[inline(never)]
    pub fn adopt_occupants(&mut self, world: &mut World, replica: &Replica, news: News) -> bool {
        if !news.has_new_occupants && !self.adoption.is_waiting {
            return false;
        }
        let had_switched = self.adoption.has_switched;
        self.adoption = adopt::adopt_occupants(world, replica);
        self.must_replay |= self.adoption.has_switched && self.compared.is_some();
        self.adoption.has_switched |= had_switched;
        self.has_changed = true;
        true
    }

    /// Compares the prediction with the server's newest state, once. Returns whether it was wrong.
    #[inline(never)]
    pub fn compare(&mut self, world: &World, replica: &Replica) -> bool {
        let Some((tick, age)) =
            confirmed_state(world, replica).filter(|&(tick, _)| self.compared != Some(tick))
        else {
            return false;
        };
        self.compared = Some(tick);
        self.tick = self.tick.max(tick);
        self.stepped = self.stepped.max(tick);
        let verdict = match self.inputs.confirm(tick) {
            // The records are of other entities than the client now predicts, which is no mistake.
            _ if core::mem::take(&mut self.adoption.has_switched) => Verdict::Take,
            Confirmed::Held(_) => {
                records::compare(world, replica, self.adoption.predicted, tick, age)
            }
            // On a round trip longer than the window no tick has a record, and a few replays a
            // second must do.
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
        let backlog = replica.confirmed.and_then(|state| state.backlog);
        self.has_late_press =
            backlog.is_some_and(|backlog| self.inputs.confirm_presses(tick, backlog));
        self.must_replay |= self.has_late_press || !matches!(verdict, Verdict::Agrees);
        let Verdict::Wrong(miss) = verdict else {
            return false;
        };
        log!(debug, "mispredicted {}", miss.spot.place(&world.layout));
        self.last_miss = Some(miss);
        self.named = Once::new();
        true
    }

    pub fn last_misprediction(&self, layout: &Layout) -> Option<&Misprediction> {
        self.last_miss
            .map(|miss| self.named.get_or_init(|| miss.named(layout)))
    }

    /// All that was wrong in the tick of the last misprediction.
    pub fn mispredictions<'w>(
        &self,
        world: &'w World,
        replica: &'w Replica,
    ) -> impl Iterator<Item = Misprediction> + use<'w> {
        let tick = self.last_miss.map(|first| first.spot.tick);
        tick.into_iter()
            .flat_map(|tick| records::mispredictions(world, replica, tick))
    }

    /// Whether a replay is called for, and there is a state to begin it from.
    pub fn can_replay(&self, world: &World, replica: &Replica) -> bool {
        let has_inputs = !self.is_unheard && self.stepped <= self.tick;
        self.must_replay && has_inputs && confirmed_state(world, replica).is_some()
    }

    /// Gets ready to make `target` the next tick, as far as the server's states allow, and returns
    /// the tick that will be. None if that is the newest already. The caller stores an input for
    /// each tick before it, of which there are no more than the window holds.
    pub fn begin_jump(&mut self, target: TickNumber) -> Option<TickNumber> {
        let target = self
            .compared
            .map_or(target, |compared| target.max(compared + 1));
        if target == self.tick {
            return None;
        }
        if target < self.tick {
            self.inputs.new_epoch(self.tick + 1 - target);
            self.tick = self.compared.unwrap_or(target - 1);
        }
        self.tick = self.tick.max(target - self.inputs.capacity() as i64);
        Some(target)
    }

    /// The steps are to trail the input by `delay` ticks. If they are a little further, they wait for
    /// the input to catch up, so that the player is not pulled back.
    pub fn end_jump(&mut self, delay: i64, tick_rate: u32) {
        self.must_replay = true;
        let target = (self.tick - delay).max(self.compared.unwrap_or(TickNumber::MIN));
        let may_wait =
            self.has_stepped && (1..=2 * i64::from(tick_rate)).contains(&(self.stepped - target));
        if !self.is_unheard && !may_wait {
            self.stepped = target;
        }
    }

    /// Has the steps wait while the server `is_unheard`. Inputs flow on, since it may still get them.
    pub fn wait_while(&mut self, is_unheard: bool, delay: i64, tick_rate: u32) {
        if core::mem::replace(&mut self.is_unheard, is_unheard) && !is_unheard {
            self.end_jump(delay, tick_rate);
        }
    }

    /// Whether a replay that has got to `tick` has that to step.
    pub fn is_replayed(&self, tick: TickNumber) -> bool {
        tick <= self.stepped && tick < self.inputs.ticks().end
    }

    /// Moves on to the next tick if one is to be stepped, `delay` ticks behind the input. Before
    /// the first state has come there is nothing to step, but inputs flow all the same, since the
    /// first of them completes the join.
    pub fn next_step(&mut self, delay: i64) -> bool {
        let target = self.tick - delay;
        if self.compared.is_none() {
            self.stepped = target;
        }
        let is_due = self.stepped < target && !self.is_unheard;
        self.is_waiting = !is_due && (self.is_waiting || self.stepped != target);
        self.stepped += is_due.into();
        self.has_stepped |= is_due;
        is_due
    }

    /// Makes the input for a new tick. If that takes a press, returns for how long this has waited.
    pub fn store_input(&mut self, world: &mut World, is_stepped: bool) -> Option<i64> {
        self.tick += 1;
        world.trail.skip(self.tick);
        self.inputs.take(&world.layout, self.tick, is_stepped)
    }

    /// Makes the predicted entities what the server's newest state says, and removes any that it
    /// lacks.
    #[inline(never)]
    pub fn roll_back(&mut self, world: &mut World, replica: &Replica) {
        let Some((tick, age)) = confirmed_state(world, replica) else {
            return;
        };
        self.must_replay = false;
        self.has_changed = true;
        // On a very short link the state is that of the step which is being drawn.
        let is_being_drawn = world.tick == tick && self.stepped == tick;
        world.tick = tick;
        for number in 0..world.layout.kinds().len() {
            let kind = &{ world.layout.kinds()[number] };
            for index in world.table.used(kind) {
                let at = kind.table.slot(index);
                let old = world.table.slots()[at];
                if old.role() != Role::Predicted {
                    continue;
                }
                let exists = is_confirmed(world, replica, kind, index, age);
                world.table.edit_slot(at, |slot| {
                    slot.set(
                        Slot::REFUTED,
                        !exists && old.has(Slot::ALIVE | Slot::REFUTED),
                    );
                    slot.set(Slot::ALIVE, exists);
                    slot.set(Slot::DYING, !exists && old.has(Slot::DYING));
                });
                if !exists {
                    continue;
                }
                let keeps_motion = is_being_drawn && old.is_alive() && !self.adoption.has_switched;
                if keeps_motion {
                    self.shift_previous(world, kind, index, &world.history.rows(kind, age));
                }
                world.table.load(
                    &world.layout,
                    kind,
                    &(index..index + 1),
                    &world.history.rows(kind, age),
                );
                if !keeps_motion {
                    self.remember(world, at);
                }
            }
        }
        world.table.save_slots();
        self.inputs.roll_back(
            &world.layout,
            tick,
            replica.confirmed.and_then(|state| state.backlog),
        );
    }

    /// Moves the state that an entity is drawn from as far as its present one is about to be moved.
    fn shift_previous(&mut self, world: &World, kind: &Kind, index: usize, corrected: &Rows) {
        for (at, cell) in world
            .layout
            .cells(kind)
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.blends(Blend::Step))
        {
            let place = kind.table.word(at, index);
            // A quaternion's parts cannot be added to, so it goes the whole way in this step.
            if cell.class != Class::QUAT {
                self.previous[place] = cell.moved(
                    self.previous[place],
                    world.table.counts()[place],
                    corrected.get(at, index),
                );
            }
        }
    }

    /// Gives the world a tick and its input.
    pub fn ready_step(
        &mut self,
        world: &mut World,
        tick: TickNumber,
        is_replay: bool,
    ) -> GivenInput {
        // A replay leaves local entities alone.
        let is_stepped = |slot: &Slot| !is_replay || slot.role() != Role::Local;
        world
            .table
            .clear_stepped_flags(Slot::BORN | Slot::DYING, is_stepped);
        // Only the newest tick is drawn, so a replay's earlier ones need no state to draw from.
        if tick == self.stepped {
            for slot in world
                .table
                .stepped()
                .filter(|&slot| is_stepped(&world.table.slots()[slot]))
            {
                self.remember(world, slot);
            }
            world.table.clear_stepped_flags(Slot::FRESH, is_stepped);
        }
        world.tick = tick;
        GivenInput::Stored(
            self.inputs
                .give(&world.layout, tick, world.players.input_mut(0)),
        )
    }

    /// Records the result of the step.
    pub fn end_step(&mut self, world: &mut World) {
        self.inputs
            .note_seen(&world.layout, world.tick, world.players.input(0));

        if world.tick == self.stepped {
            self.settle_spawns(world);
        }
        self.oversized_ticks += u64::from(!records::record(world));

        self.has_changed = true;
    }

    /// Has what just spawned drawn where it is, and not on its way from elsewhere.
    pub fn settle_spawns(&mut self, world: &mut World) {
        for slot in world
            .table
            .stepped()
            .filter(|&slot| world.table.slots()[slot].has(Slot::FRESH))
        {
            self.remember(world, slot);
        }
        world.table.clear_stepped_flags(Slot::FRESH, |_| true);
    }

    /// Ends the frame's steps. With `is_past_newest`, the drawn moment has reached the newest tick.
    #[inline(never)]
    pub fn end_frame(&mut self, world: &mut World, is_past_newest: bool) {
        if is_past_newest {
            world
                .table
                .clear_stepped_flags(Slot::BORN | Slot::DYING, |_| true);
        }
        let is_news =
            |slot: &Slot| slot.role() == Role::Predicted && slot.has(Slot::BORN | Slot::DYING);
        self.holds_newest = world
            .table
            .stepped()
            .any(|at| is_news(&world.table.slots()[at]));
        // The places of the client's own spawns stay theirs until the next frame has reported how
        // they went.
        for kind in world.layout.kinds() {
            for index in kind.scope.len()..world.table.used(kind).end {
                let reserve =
                    |slot: &mut Slot| slot.set(Slot::RESERVED, slot.has(Slot::ALIVE | Slot::DYING));
                world.table.edit_slot(kind.table.slot(index), reserve);
            }
        }
        world.table.save_slots();
    }

    /// An entity `share` of the way through the newest step, or past its end.
    pub fn sample<'s>(
        &'s self,
        world: &'s World,
        kind: &Kind,
        index: usize,
        share: f32,
    ) -> Sample<'s> {
        let from = Rows::new(&self.previous, &kind.table);
        let to = world.table.count_rows(kind);
        let is_held =
            self.holds_newest && world.table.slots()[kind.table.slot(index)].role() != Role::Local;
        let stepped = if is_held { from } else { to };
        if from.get(TELEPORTS, index) != to.get(TELEPORTS, index) {
            return Sample::at_rest(stepped);
        }
        Sample {
            stepped,
            ..Sample::between(from, to, share)
        }
    }

    /// An entity as a frame draws it, `share` of a tick after the newest was due. With the counts
    /// of a step `ahead`, it is on its way to those.
    pub fn drawn<'s>(
        &'s self,
        world: &'s World,
        ahead: Option<&'s [i32]>,
        (kind, index): (&Kind, usize),
        share: f32,
    ) -> Sample<'s> {
        let is_local = world.table.slots()[kind.table.slot(index)].role() == Role::Local;
        let Some(ahead) = ahead.filter(|_| !is_local) else {
            return self.sample(world, kind, index, share);
        };
        let from = world.table.count_rows(kind);
        let to = Rows::new(ahead, &kind.table);
        let moves = !self.has_changed && from.get(TELEPORTS, index) == to.get(TELEPORTS, index);
        Sample {
            stepped: from,
            ..Sample::between(from, if moves { to } else { from }, share)
        }
    }

    /// Makes an entity's present state the one to draw from.
    fn remember(&mut self, world: &World, slot: TableSlot) {
        let previous = &mut *self.previous;
        let counts = world.table.counts();
        world
            .table
            .entity_cells(&world.layout, slot)
            .each(|_, place| previous[place] = counts[place]);
    }
}

/// The tick and the age of the newest snapshot that holds the whole predicted set.
fn confirmed_state(world: &World, replica: &Replica) -> Option<(TickNumber, u32)> {
    let snapshot = replica.confirmed?.snapshot;
    Some((
        world.send_interval.tick_of(snapshot),
        world.history.age_of(snapshot)?,
    ))
}
