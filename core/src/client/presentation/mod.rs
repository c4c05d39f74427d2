//! Presentation: what to draw, and what to tell the game. It reads the replica and the prediction.

mod chase;
mod crossing;
mod draw;
mod events;
mod frame;
mod interpolation;
mod own;
mod riders;
mod scalar;
mod smoothing;
mod timing;
mod visibility;
mod watched;

use chase::{Chase, Glide};
pub use draw::Draw;
pub(super) use events::{BIG_LANE, Entry, Events, Sort, Sources};
pub use events::{Despawn, Event};
pub(super) use frame::Frame;
use interpolation::{Moment, Samples, run_length};
use riders::Riders;
use smoothing::{Drawn, DrawnKind, Fade};
use timing::{Lane, PATIENCE, Shown};
use visibility::{Mode, Scene, Visible};
use watched::Watched;

use super::prediction::Handover;
use crate::ids::{Owner, TableSlot};
use crate::parts::Playout;
use crate::schema::{Kind, SUBTICKS, Sizes};
use crate::storage::stored;
use crate::time::{Micros, SECOND, SnapshotNumber, TickNumber, duration_of, seconds};
use crate::world::{History, MessageHeader, Picture, Rows, World, ages_past};
use crate::{Entity, Error};

type Chaser = fn(&Chase, &mut DrawnKind, usize, Draw, &mut Glide);

type Placer = fn(&mut Riders, &Frame, &Visible, f32, &mut [i32]);

const PLACER: Placer =
    |riders, frame, visible, gap, words| riders.place_all(frame, visible, gap, words);

/// A checkpoint needs to say only whether each is there.
macro_rules! kept_functions {
    ($($type:ty = $function:expr),+) => {$(
        #[cfg(feature = "record")]
        impl crate::checkpoint::Plain for $type {
            fn write(&self, _: &mut crate::bits::Writer) {}

            fn read(_: &mut crate::bits::Reader) -> Option<Self> {
                Some($function)
            }
        }
    )+};
}
kept_functions!(Chaser = chase::chase, Placer = PLACER);

stored! {
    pub(super) struct Presentation(sizes: &Sizes, messages: usize) {
        parts {
            visible: Visible(sizes),
            drawn: Drawn(sizes),
            riders: Riders(sizes),
            watched: Watched(sizes),
            pub events: Events(sizes, messages),
        }
        values {
            /// Chooses the server's time for which remote entities are drawn.
            pub playout: Playout = Playout::new(0),
            /// That time in the frame before the newest.
            last_drawn_time: Option<Micros> = None,
            /// What the newest frame showed. It travels with the input, for rewinding.
            pub picture: Picture = Picture::default(),
            lanes: [Lane; 3] = [Lane::default(); 3],
            /// For how long `SpawnsComplete` has been owed, if entities have appeared since the last.
            incomplete_for: Option<Micros> = None,
            /// The last snapshot that the drawn time has reached.
            reached: SnapshotNumber = SnapshotNumber::MIN,
            /// This frame may have shown or hidden an entity.
            has_new_entities: bool = false,
            /// In the last frame, each run of interpolated entities shared one sample.
            were_runs_uniform: bool = false,
            /// Set once another way to draw is chosen, so that the linker drops it from a firmware that chooses none.
            chaser: Option<Chaser> = None,
            /// Likewise, for a schema with attachable kinds.
            placer: Option<Placer> = None,
        }
    }
}

impl<'a> Presentation<'a> {
    pub fn begin_session(&mut self, world: &World, max_extrapolation: Micros) {
        let interval = duration_of(world.send_interval.ticks(), world.layout.tick_rate);
        let tick = duration_of(1, world.layout.tick_rate);
        self.playout = Playout::new(interval)
            .of_ticks(tick)
            .max_extrapolation(max_extrapolation);
        self.lanes = [Lane::default(); 3];
    }

    pub fn begin_frame(&mut self, world: &World) {
        self.riders.lift(world, &mut self.drawn.words);
    }

    /// Lets what is drawn of a predicted spawn carry on as the server's entity.
    pub fn hand_over(&mut self, world: &World, handover: &Handover) {
        let is_alive = world.table.slots()[handover.kind.table.slot(handover.to)].is_alive();
        if self.visible.hand_over(handover, is_alive, &mut self.events) {
            self.drawn
                .copy_entity(handover.kind, handover.from, handover.to);
            self.riders
                .copy_entity(handover.kind, handover.from, handover.to);
            self.watched
                .copy_entity(&world.layout, handover.kind, handover.from, handover.to);
        }
    }

    /// Moves the drawn time on to `now`, and shows and hides entities for it. All effects through `heard` have come.
    pub fn advance(&mut self, now: Micros, frame: &Frame, heard: Option<TickNumber>) {
        let Frame {
            world,
            replica,
            news,
            ..
        } = *frame;
        self.last_drawn_time = self.playout.drawn();
        let drawn_time = self.playout.advance(now);
        let (tick, share) = TickNumber::at(drawn_time.unwrap_or(0), world.layout.tick_rate);
        self.picture.drawn_time = tick.0 * SUBTICKS + (share * SUBTICKS as f32 + 0.5) as i64;
        self.reached = drawn_time.map_or(SnapshotNumber::MIN, |_| {
            world.send_interval.last_snapshot(tick)
        });

        self.visible.is_outdated |= news.has_new_occupants;
        let given_up = tick - PATIENCE / SECOND * i64::from(world.layout.tick_rate);
        let heard = heard.filter(|&heard| heard < tick && drawn_time.is_some());
        let heard = heard.map_or(SnapshotNumber::MAX, |heard| {
            world.send_interval.last_snapshot(heard.max(given_up))
        });
        let Self {
            drawn,
            events,
            reached,
            ..
        } = self;
        self.has_new_entities = self.visible.update(&mut Scene {
            world,
            replica,
            reached: *reached,
            heard,
            drawn,
            events,
        });
        self.incomplete_for = self
            .incomplete_for
            .map(|time| time + frame.elapsed)
            .or(self.events.has_spawns.then_some(0));
    }

    /// Reports the messages or effects of that `lane` whose tick is drawn, and returns how many of its `inbox` it
    /// used. Once the connection has ended that may never be, so with no time `now` none waits.
    pub fn report_messages(
        &mut self,
        frame: &Frame,
        lane: usize,
        inbox: &mut dyn Iterator<Item = MessageHeader>,
        now: Option<Micros>,
    ) -> usize {
        let shown = Shown {
            world: frame.world,
            replica: frame.replica,
            reached: self.reached,
        };
        self.lanes[lane].report(shown, lane, inbox, now, &mut self.events)
    }

    /// Works out every drawn value, and reports the watched ones that changed.
    pub fn draw(&mut self, frame: &Frame) {
        let world = frame.world;
        let newest = world.tick.0 - i64::from(!frame.is_instant);
        let own_time =
            newest * SUBTICKS + ((frame.share * SUBTICKS as f32 + 0.5) as i64).min(SUBTICKS - 1);
        let gap = (own_time - self.picture.drawn_time).clamp(0, 1 << 20) as i32 as f32
            * (world.dt() / SUBTICKS as f32);
        self.draw_own(frame, gap);
        if let Some(drawn_time) = self.playout.drawn() {
            self.draw_remote(frame, drawn_time, gap);
        }
        let shows_prediction = self.visible.shows_prediction;
        self.picture.own_time = if shows_prediction {
            own_time
        } else {
            self.picture.drawn_time
        };
        let has_body =
            shows_prediction && frame.is_instant && world.layout.drawn_time_cell().is_some();
        self.picture.body = has_body.then(|| self.find_body(world, frame.prediction));

        if let Some(place) = self.placer {
            place(
                &mut self.riders,
                frame,
                &self.visible,
                gap,
                &mut self.drawn.words,
            );
        }

        let shown = Shown {
            world,
            replica: frame.replica,
            reached: self.reached,
        };
        self.incomplete_for.take_if(|time| {
            shown.complete_spawns(
                *time >= PATIENCE,
                &self.visible,
                &self.drawn.words,
                &mut self.events,
            )
        });
        self.watched
            .report(world, &self.visible, &self.drawn.words, &mut self.events);
        if self.has_new_entities {
            self.visible
                .details
                .iter_mut()
                .for_each(|details| details.news = 0);
        }
    }

    fn draw_remote(&mut self, frame: &Frame, drawn_time: Micros, gap: f32) {
        let world = frame.world;
        let (rate, interval) = (world.layout.tick_rate, world.send_interval);
        let newest = interval.tick_of(world.history.newest).due(rate);
        let age_of =
            |time: Micros| (newest - time) as f32 * rate as f32 / (interval.ticks() as f32 * 1e6);
        // A leap of the drawn time, as after a stall, is smoothed like any other change of the answer.
        let last_time = self
            .last_drawn_time
            .filter(|last| drawn_time - last <= 2 * frame.elapsed);
        let has_changed =
            frame.news.oldest_age.is_some() || self.has_new_entities || last_time.is_none();
        let is_all_new = core::mem::take(&mut self.visible.has_switched) || last_time.is_none();
        let moment = Moment {
            history: &world.history,
            replica: frame.replica,
            age: age_of(drawn_time),
            last_age: has_changed.then(|| age_of(last_time.unwrap_or(drawn_time - frame.elapsed))),
            unchanged: if is_all_new {
                0
            } else {
                ages_past(frame.news.oldest_age.unwrap_or(0))
            },
            smoothing: frame.remote_smoothing,
            fade: Fade::new(frame.remote_smoothing.decay, seconds(frame.elapsed)),
        };
        // Between the same two snapshots as the last frame and with no news, its runs still hold.
        let is_same_span =
            last_time.is_some_and(|last| libm::ceilf(age_of(last)) == libm::ceilf(moment.age));
        let is_quiet = !has_changed && is_same_span && self.were_runs_uniform;
        self.were_runs_uniform = true;

        for kind in world.layout.kinds() {
            let mut samples = None;
            let end = world.table.used(kind).end.min(kind.scope.len());
            let mut start = 0;
            while start < end {
                let modes = &self.visible.modes[kind.table.slots_of(&(start..end))];
                let (mode, run) = (modes[0], start..start + run_length(modes));
                start = run.end;
                if mode == Mode::INTERPOLATED {
                    self.were_runs_uniform &=
                        self.interpolate(world, kind, run, &moment, &mut samples, is_quiet);
                } else if mode == Mode::HANDED {
                    for index in run {
                        let details = &mut self.visible.details[kind.table.slot(index)];
                        let drawn = &mut self.drawn.of(&world.layout, kind);
                        crossing::begin(details, gap);
                        crossing::interpolate(frame, &moment, self.reached, drawn, index, details);
                        self.visible.is_outdated |= details.crossing == 0.0;
                    }
                } else if let (Mode::CHASED, Some(chase)) = (mode, self.chaser) {
                    let frame = Chase {
                        world,
                        moment: &moment,
                        dt: seconds(frame.elapsed),
                        rtt: frame.rtt,
                    };
                    for (index, slot) in run.map(|index| (index, kind.table.slot(index))) {
                        let how = self.visible.draw_of(kind, slot);
                        chase(
                            &frame,
                            &mut self.drawn.of(&world.layout, kind),
                            index,
                            how,
                            &mut self.visible.details[slot].glide,
                        );
                    }
                }
            }
        }
    }

    /// Draws neighbouring entities, and returns whether one sample served them all. `cached` spares working
    /// out the same samples again.
    fn interpolate<'m>(
        &mut self,
        world: &World,
        kind: &Kind,
        indices: core::ops::Range<usize>,
        moment: &Moment<'m>,
        cached: &mut Option<Samples<'m>>,
        is_quiet: bool,
    ) -> bool {
        let have = &world.history.have[kind.history.slots()];
        let mut drawn = self.drawn.of(&world.layout, kind);
        let mut is_uniform = true;
        let mut start = indices.start;
        while start < indices.end {
            let end = if is_quiet {
                indices.end
            } else {
                start + run_length(&have[start..indices.end])
            };
            if !is_quiet
                && world
                    .history
                    .is_sparse(have[start], moment.last_age.unwrap_or(moment.age))
            {
                (start..end).for_each(|index| moment.interpolate_sparse(&mut drawn, index));
                is_uniform = false;
                start = end;
                continue;
            }
            let ages = History::deciding(kind, have[start], moment.last_age.unwrap_or(moment.age));
            let samples = match cached {
                Some(samples) if samples.ages == ages => samples,
                _ => cached.insert(moment.samples(kind, ages)),
            };
            if is_quiet {
                drawn.draw(&samples.now, &indices, moment.fade);
            } else {
                is_uniform &= moment.interpolate(&mut drawn, &(start..end), samples)
                    && (start..end) == indices;
            }
            start = end;
        }
        is_uniform
    }

    /// The indices and the handles of the kind's entities that are on the screen.
    pub fn shown(
        &self,
        world: &World,
        kind: &Kind,
    ) -> impl Iterator<Item = (usize, Entity)> + use<'_, 'a> {
        let ids = &self.visible.ids[kind.table.slots_of(&world.table.used(kind))];
        ids.iter()
            .copied()
            .enumerate()
            .filter(|(_, id)| !id.is_none())
    }

    pub fn slot_of(&self, world: &World, entity: Entity) -> Option<TableSlot> {
        self.visible.slot_of(world, entity)
    }

    pub fn rows(&self, kind: &Kind) -> Rows<'_> {
        Rows::new(&self.drawn.words, &kind.table)
    }

    pub fn owner(&self, slot: TableSlot) -> Owner {
        self.visible.details[slot].owner
    }

    pub fn shows_prediction(&self) -> bool {
        self.visible.shows_prediction
    }

    pub fn show_prediction(&mut self, on: bool) {
        self.visible.shows_prediction = on;
        self.visible.is_outdated = true;
    }

    pub fn place_riders(&mut self) {
        self.placer = Some(PLACER);
    }

    /// For a recording, whose states come just when they are to be drawn.
    #[cfg(feature = "record")]
    pub fn begin_showing(&mut self) {
        self.playout = Playout::new(0);
        self.lanes = [Lane::default(); 3];
    }

    /// The handle that is shown in each of the kind's slots, or none.
    #[cfg(feature = "record")]
    pub fn ids(&self, kind: &Kind) -> &[Entity] {
        &self.visible.ids[kind.table.slots()]
    }

    pub fn set_kind_draw(&mut self, kind: usize, draw: Draw) -> Result<(), Error> {
        self.chaser = Some(chase::chase);
        self.visible.set_kind_draw(kind, draw)
    }

    pub fn set_entity_draw(
        &mut self,
        world: &World,
        entity: Entity,
        draw: Option<Draw>,
    ) -> Result<(), Error> {
        self.chaser = Some(chase::chase);
        self.visible.set_entity_draw(world, entity, draw)
    }

    /// What a binding shares with its language: the drawn words, and the handle shown in each slot.
    #[cfg(feature = "unstable-bindings")]
    pub fn shared(
        &mut self,
    ) -> (
        &mut crate::storage::Buf<'a, i32>,
        &mut crate::storage::Buf<'a, Entity>,
    ) {
        (&mut self.drawn.words, &mut self.visible.ids.0)
    }
}
