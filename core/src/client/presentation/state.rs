//! What presentation holds, and its steps in order.

use super::chase::{self, Chase, Glide};
use super::events::Events;
use super::interpolation::FarBack;
use super::smoothing::Drawn;
use super::timing::PATIENCE;
use super::visibility::{Scene, Visible};
use super::{Draw, DrawnKind, Frame, Move, Shown};
use crate::ids::{Owner, TableSlot};
use crate::schema::{Group, Kind, SUBTICKS, Sizes};
use crate::storage::stored;
use crate::time::{Micros, SECOND, SnapshotNumber, TickNumber};
use crate::world::{Rows, World};
use crate::{Entity, Error};

pub(crate) type Chaser = fn(&Chase, &mut DrawnKind, usize, Draw, &mut Glide);

/// A checkpoint needs to say only whether it is there.
#[cfg(feature = "record")]
impl crate::checkpoint::Plain for Chaser {
    fn write(&self, _: &mut crate::bits::Writer) {}

    fn read(_: &mut crate::bits::Reader) -> Option<Self> {
        Some(chase::chase)
    }
}

stored! {
    pub(crate) struct Presentation(sizes: &Sizes, messages: usize) {
        parts {
            pub visible: Visible(sizes),
            pub drawn: Drawn(sizes),
            pub events: Events(sizes, messages),
        }
        fixed {
            /// A feature may draw from snapshots that are not recent.
            pub far_back: Option<FarBack> = None,
            /// The moments that the running frame shows of remote entities and of predicted ones,
            /// in [`SUBTICKS`].
            pub remote_moment: i64 = 0,
            pub own_moment: i64 = 0,
            /// The seconds between the two.
            pub gap: f32 = 0.0,
            /// An entity that died after this tick stays on the screen for a while. A feature may
            /// set it for each frame.
            pub deaths_through: Option<TickNumber> = None,
            /// The last snapshot that the drawn time has reached.
                pub reached: SnapshotNumber = SnapshotNumber::MIN,
            /// This frame may have shown or hidden an entity.
                pub has_new_entities: bool = false,
        }
        values {
            /// For how long `SpawnsComplete` has been owed, if entities have appeared since the
            /// last.
            incomplete_for: Option<Micros> = None,
            /// The last cut that has been shown.
            shown_cut: SnapshotNumber = SnapshotNumber::MIN,
            /// In the last frame, each run of interpolated entities shared one sample.
                pub were_runs_uniform: bool = false,
            /// Set once another way to draw is chosen, so that the linker drops it from a firmware
            /// that chooses none.
                pub chaser: Option<Chaser> = None,
        }
    }
    sound if |it| it.incomplete_for.is_within(&TIME);
}

impl<'a> Presentation<'a> {
    /// Has what is drawn at one index carry on at another, as `entity`. Returns whether anything
    /// was.
    pub fn move_entity(&mut self, moved: Move, entity: Entity) -> bool {
        let is_shown = self.visible.move_entity(moved, entity, &mut self.events);
        if is_shown {
            self.drawn.copy_entity(moved.kind, moved.from, moved.to);
        }
        is_shown
    }

    /// Until all of a cut can be shown, nothing comes or goes, and singletons stay as they are.
    fn wait_for_cut(&mut self, Frame { world, replica, .. }: &Frame) {
        let (cut, is_known) = replica.cut;
        if cut == self.shown_cut {
            return;
        }
        let reached = self.reached;
        let mut singletons = world
            .layout
            .kinds()
            .iter()
            .filter(|kind| kind.is(Group::Singleton));
        let is_drawn = |kind: &Kind| {
            replica.is_drawn_since(&world.history, kind.history.slot(0), cut, reached)
        };
        let is_overdue = cut == SnapshotNumber::MIN || reached >= cut + u8::MAX.into();
        let is_whole = is_overdue || is_known && reached >= cut && singletons.all(is_drawn);
        self.visible.is_outdated |= self.visible.holds_singletons == is_whole;
        self.visible.holds_singletons = !is_whole;
        if is_whole {
            self.shown_cut = cut;
        } else {
            self.reached = reached.min(cut - 1);
        }
    }

    /// Shows and hides entities for the drawn time.
    #[inline(never)]
    fn update_visibility(&mut self, frame: &Frame) {
        let Frame {
            world,
            replica,
            news,
            drawn_time,
            ..
        } = *frame;
        let interval = world.send_interval;
        let (tick, share) = TickNumber::at(drawn_time.unwrap_or(0), world.layout.tick_rate);
        self.remote_moment = tick.0 * SUBTICKS + subticks_in(share);
        self.reached = drawn_time.map_or(SnapshotNumber::MIN, |_| interval.last_snapshot(tick));
        self.visible.is_outdated |= news.has_new_occupants;
        self.wait_for_cut(frame);
        let given_up = tick - PATIENCE / SECOND * i64::from(world.layout.tick_rate);
        let awaited = self
            .deaths_through
            .filter(|&through| through < tick && drawn_time.is_some());
        let deaths_through = awaited.map_or(SnapshotNumber::MAX, |through| {
            interval.last_snapshot(through.max(given_up))
        });
        let scene = &mut Scene {
            world,
            replica,
            reached: self.reached,
            deaths_through,
            drawn: &mut self.drawn,
            events: &mut self.events,
        };
        self.has_new_entities = self.visible.update(scene);
        let waited = self.incomplete_for.map(|time| time + frame.elapsed);
        self.incomplete_for = waited.or(self.events.has_spawns.then_some(0));
    }

    /// Works out what is on the screen, and every drawn value. `ahead` is as for
    /// `Prediction::drawn`.
    pub fn draw(&mut self, frame: &Frame, ahead: Option<&[i32]>) {
        let world = frame.world;
        self.update_visibility(frame);
        let newest = world.tick.0 - i64::from(!frame.is_instant);
        self.own_moment = newest * SUBTICKS + subticks_in(frame.share).min(SUBTICKS - 1);
        let subticks = (self.own_moment - self.remote_moment).clamp(0, 1 << 20) as i32;
        self.gap = subticks as f32 * (world.dt() / SUBTICKS as f32);
        self.draw_own(frame, ahead);
        if let Some(drawn_time) = frame.drawn_time {
            self.draw_remote(frame, drawn_time, self.gap);
        }
        let shown = self.shown_state(frame);
        self.incomplete_for.take_if(|time| {
            shown.complete_spawns(
                *time >= PATIENCE,
                &self.visible,
                &self.drawn.words,
                &mut self.events,
            )
        });
    }

    pub fn end_frame(&mut self) {
        if self.has_new_entities {
            self.visible
                .details
                .iter_mut()
                .for_each(|details| details.news = 0);
        }
    }

    pub fn shown_state<'f>(&self, frame: &Frame<'f>) -> Shown<'f> {
        Shown {
            world: frame.world,
            replica: frame.replica,
            reached: self.reached,
            now: (!frame.has_ended).then_some(frame.now),
        }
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

/// The nearest whole number of subticks to that share of a tick.
fn subticks_in(share: f32) -> i64 {
    ((share * SUBTICKS as f32 + 0.5) as i32).into()
}
