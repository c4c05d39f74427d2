//! Which entities are on the screen, in which way each is drawn, and the events that say so.

use bytemuck::{Pod, Zeroable};

use super::chase::Glide;
use super::events::{Despawn, Entry, Events};
use super::frame::Move;
use super::smoothing::Drawn;
use super::styles::{Draw, Style};
use crate::client::replication::Replica;
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::{Group, Kind, Sizes};
use crate::storage::stored;
use crate::time::{SnapshotNumber, TickNumber};
use crate::world::{Role, Slot, World};
use crate::{Entity, Error};

/// Where a slot's drawn values come from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Mode(u8);

impl Mode {
    /// Nowhere: the slot is empty, or its entity stays as it was last drawn.
    pub const NONE: Self = Self(0);
    pub const INTERPOLATED: Self = Self(1);
    /// From the prediction.
    pub const STEPPED: Self = Self(2);
    /// Any other [`Draw`].
    pub const CHASED: Self = Self(3);
    /// Interpolated, but on its own: it has just changed hands.
    pub const HANDED: Self = Self(4);
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Details {
    /// The entity that `style` was chosen for. Any other in the slot is drawn as its kind is.
    styled: Entity,
    style: Style,
    pub glide: Glide,
    /// The seconds that are left of its way between the predicted moment and the drawn time.
    pub crossing: f32,
    /// Meanwhile, the low bits of the first snapshot that is no older than what was last predicted.
    pub predicted_through: u32,
    /// How fast it has lately moved while it was stepped here, in counts a tick.
    pub stride: u32,
    pub owner: Owner,
    /// What happened to it in this frame.
    pub news: u16,
}

impl Details {
    pub const APPEARED: u16 = 1;
    /// It came to be drawn from the prediction, or ceased to.
    pub const SWITCHED: u16 = 2;
    /// This player got it or lost it.
    pub const CHANGED_HANDS: u16 = 4;
}

stored! {
    pub(crate) struct Visible(sizes: &Sizes) {
        per_slot {
            /// The entity that is shown, or none. It trails the table's until the drawn time
            /// catches up.
            pub ids: [TableSlot => Entity; sizes.table.slots],
            pub modes: [TableSlot => Mode; sizes.table.slots],
            pub details: [TableSlot => Details; sizes.table.slots],
        }
        slices {
            kind_styles: [Style; sizes.kinds],
        }
        values {
            /// While off, predicted entities are shown like remote ones.
            pub shows_prediction: bool = true,
            /// Something other than the table has changed who should be shown, or how.
            pub is_outdated: bool = false,
            /// An entity that was on the screen has come to be drawn in another way.
            pub has_switched: bool = false,
            /// They stay as they were last drawn.
            pub holds_singletons: bool = false,
            /// The table's version at the last update.
            slots_version: Option<u32> = Some(0),
            /// The next snapshot at which an entity comes or goes.
            next_change: SnapshotNumber = SnapshotNumber::MAX,
        }
    }
}

/// What one update of visibility works with.
pub(crate) struct Scene<'s, 'a> {
    pub world: &'s World<'s>,
    pub replica: &'s Replica<'s>,
    /// The last snapshot that the drawn time has reached.
    pub reached: SnapshotNumber,
    /// An entity that died after this snapshot stays on the screen for now.
    pub deaths_through: SnapshotNumber,
    pub drawn: &'s mut Drawn<'a>,
    pub events: &'s mut Events<'a>,
}

impl Visible<'_> {
    pub fn draw_of(&self, kind: &Kind, slot: TableSlot) -> Draw {
        let details = &self.details[slot];
        (if details.styled == self.ids[slot] {
            details.style
        } else {
            self.kind_styles[kind.number()]
        })
        .draw()
    }

    pub fn set_kind_draw(&mut self, kind: usize, draw: Draw) -> Result<(), Error> {
        self.kind_styles[kind] = Style::new(draw)?;
        self.is_outdated = true;
        Ok(())
    }

    pub fn set_entity_draw(
        &mut self,
        world: &World,
        entity: Entity,
        draw: Option<Draw>,
    ) -> Result<(), Error> {
        let slot = self
            .slot_of(world, entity)
            .map_or_else(|| world.slot_of(entity), Ok)?;
        let id = if self.ids[slot] == entity {
            entity
        } else {
            world.table.slots()[slot].id
        };
        self.details[slot].style = Style::new(draw.unwrap_or_default())?;
        self.details[slot].styled = if draw.is_some() { id } else { Entity::NONE };
        self.is_outdated = true;
        Ok(())
    }

    /// Where an entity is shown.
    pub fn slot_of(&self, world: &World, entity: Entity) -> Option<TableSlot> {
        let in_table = world
            .find(entity)
            .filter(|&slot| self.ids[slot] == world.table.slots()[slot].id);
        // An entity is still shown in a slot that has a new one only until the next update has run
        // its course.
        let may_trail = self.is_outdated || self.slots_version != world.table.slots_version();
        let search = || {
            self.ids
                .iter()
                .position(|&id| id == entity)
                .map(TableSlot::new)
        };
        in_table.or_else(|| (may_trail && !entity.is_none()).then(search).flatten())
    }

    /// Shows and hides entities. Returns false if it could tell at once that nothing has changed.
    pub fn update(&mut self, scene: &mut Scene) -> bool {
        let world = scene.world;
        if !self.is_outdated
            && self.slots_version == world.table.slots_version()
            && scene.reached < self.next_change
        {
            return false;
        }
        self.is_outdated = false;
        self.next_change = SnapshotNumber::MAX;
        self.slots_version = world.table.slots_version();
        // An entity appears only with its anchor, which may come later in the table.
        loop {
            let events = scene.events.len();
            let mut has_orphans = false;
            for kind in world.layout.kinds() {
                world
                    .table
                    .used(kind)
                    .for_each(|index| has_orphans |= !self.update_slot(scene, kind, index));
            }
            if !has_orphans || scene.events.len() == events {
                self.is_outdated |= has_orphans;
                return true;
            }
        }
    }

    /// Returns false if its entity waits for its anchor to appear.
    #[inline(never)]
    fn update_slot(&mut self, scene: &mut Scene, kind: &Kind, index: usize) -> bool {
        let Scene {
            world,
            replica,
            reached,
            ..
        } = *scene;
        let at = kind.table.slot(index);
        let slot = world.table.slots()[at];
        // The client's own spawns lie past the slots that the server knows of.
        let occupant =
            (index < kind.scope.len()).then(|| &replica.occupants[kind.history.slot(index)]);
        let is_stepped =
            slot.role() == Role::Local || (slot.role() == Role::Predicted && self.shows_prediction);
        let is_shown = self.ids[at] == slot.id && !slot.id.is_none();
        // A death that the client did not predict is shown with its effects, like that of a remote
        // entity.
        let is_killed =
            is_shown && slot.has(Slot::REFUTED) && occupant.is_some_and(|it| !it.is_live());
        let remote = occupant.filter(|_| !is_stepped || is_killed);
        let lingers = is_shown
            && remote.is_some_and(|it| {
                it.gone <= reached && it.gone > scene.deaths_through && it.left_view == 0
            });
        let is_wanted = match remote {
            // It comes and goes as the drawn moment reaches the tick.
            None => {
                is_stepped
                    && slot.has(Slot::ALIVE | Slot::DYING)
                    && (is_shown || !slot.has(Slot::BORN))
            }
            Some(occupant) => {
                let coming = [occupant.born, occupant.gone]
                    .into_iter()
                    .filter(|&snapshot| snapshot > reached);
                self.next_change = coming.fold(self.next_change, SnapshotNumber::min);
                // What was predicted until now is on the screen already, however young it is.
                lingers || reached < occupant.gone && (occupant.born <= reached || is_shown)
            }
        };
        let anchor = if is_wanted && !is_shown {
            world.anchor(at)
        } else {
            Entity::NONE
        };
        let is_orphan = !anchor.is_none() && self.slot_of(world, anchor).is_none();
        let wanted = if is_wanted && !is_orphan {
            slot.id
        } else {
            Entity::NONE
        };
        let tick_of = |snapshot: SnapshotNumber| world.send_interval.tick_of(snapshot.min(reached));
        let ticks_ago = if slot.key.is_none() {
            1
        } else {
            slot.key.ticks_until(world.tick.0)
        };
        let came = || {
            remote.map_or(world.tick - i64::from(ticks_ago), |occupant| {
                tick_of(occupant.born)
            })
        };

        if self.ids[at] != wanted && !self.ids[at].is_none() {
            let is_replaced = self.ids[at] != slot.id;
            let cause = match occupant {
                Some(it) if it.left_view != 0 && (is_replaced || !it.is_live() || !is_stepped) => {
                    Despawn::LeftView
                }
                None if slot.has(Slot::REFUTED) => Despawn::Refused,
                _ => Despawn::Died,
            };
            let went = remote.map_or(world.tick, |occupant| tick_of(occupant.gone));
            // Dated just before its successor's spawn, so that the two are reported in that order.
            let tick = if is_replaced {
                TickNumber(came().0.saturating_sub(1))
            } else {
                went
            };
            if scene
                .events
                .push(Entry::despawned(tick, self.ids[at], kind, cause))
            {
                self.ids[at] = Entity::NONE;
            }
        }
        let was_shown = !self.ids[at].is_none();
        if !was_shown
            && !wanted.is_none()
            && scene.events.push(Entry::spawned(came(), wanted, kind))
        {
            self.ids[at] = wanted;
            self.details[at].news = Details::APPEARED;
            self.details[at].crossing = 0.0;
            self.details[at].stride = 0;
            scene.drawn.start_afresh(kind, index);
        }

        // An event that found no room is tried again in the next frame.
        self.is_outdated |= self.ids[at] != wanted || lingers;
        let details = &mut self.details[at];
        if was_shown && is_shown {
            if (details.owner == world.me) != (slot.owner == world.me) {
                details.news |= Details::CHANGED_HANDS;
            }
            if self.modes[at] != Mode::NONE && (self.modes[at] == Mode::STEPPED) != is_stepped {
                details.news |= Details::SWITCHED;
            }
        }
        let is_handed = details.crossing > 0.0 || details.news & !Details::APPEARED != 0;
        let is_held = was_shown && self.holds_singletons && kind.is(Group::Singleton);
        let stays = lingers || is_killed || is_held;
        let mode = if self.ids[at].is_none() || self.ids[at] != wanted || stays {
            Mode::NONE
        } else if is_stepped {
            Mode::STEPPED
        } else if self.draw_of(kind, at) == Draw::Interpolate {
            if is_handed {
                Mode::HANDED
            } else {
                Mode::INTERPOLATED
            }
        } else {
            Mode::CHASED
        };
        self.has_switched |= was_shown && self.modes[at] != mode;
        self.modes[at] = mode;
        if self.ids[at] == slot.id {
            self.details[at].owner = slot.owner;
        }
        !is_orphan
    }

    /// Has what is shown at one index carry on at another, as `entity`. Returns whether anything
    /// was.
    pub fn move_entity(
        &mut self,
        Move { kind, from, to }: Move,
        entity: Entity,
        events: &mut Events,
    ) -> bool {
        let old = kind.table.slot(from);
        let new = kind.table.slot(to);
        let shown = core::mem::take(&mut self.ids[old]);
        if shown.is_none() {
            return false;
        }
        if !self.ids[new].is_none() {
            events.push(Entry::despawned(
                TickNumber::MIN,
                self.ids[new],
                kind,
                Despawn::Died,
            ));
        }
        self.ids[new] = entity;
        self.modes[new] = core::mem::take(&mut self.modes[old]);
        self.details[new] = self.details[old];
        if self.details[new].styled == shown {
            self.details[new].styled = entity;
        }
        true
    }
}
