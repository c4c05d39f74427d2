//! Which entities are on the screen, and the events that say so. `paint` works out where they are.

use bytemuck::{Pod, Zeroable};

use super::events::{Despawn, Entry, Events};
use super::mirror::Mirror;
use super::style::{Draw, Style};
use crate::Entity;
use crate::ids::Owner;
use crate::parts::Fader;
use crate::schema::{Kind, Layout, Sizes, TELEPORTS};
use crate::storage::stored;
use crate::world::{Role, Slot, World};

/// Where a slot's drawn values come from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Mode(u8);

impl Mode {
    /// Nowhere: the slot is empty, or its entity stays as it was last drawn.
    pub const NONE: Self = Self(0);
    pub const INTERPOLATED: Self = Self(1);
    pub const STEPPED: Self = Self(2);
    /// Any other [`Draw`].
    pub const CHASED: Self = Self(3);
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shown {
    /// The entity that `style` was chosen for.
    pub styled: Entity,
    pub style: Style,
    /// For [`Draw::Target`]: the low bits of the target's snapshot, and the seconds since it came.
    pub target: u32,
    pub elapsed: f32,
    pub owner: Owner,
    /// Its watched fields have not been noted yet.
    is_new: u16,
}

stored! {
    pub(super) struct Picture(sizes: &Sizes) {
        slices {
            /// By the table's slots.
            pub ids: [Entity; sizes.table.slots],
            pub modes: [Mode; sizes.table.slots],
            pub shown: [Shown; sizes.table.slots],
            pub words: [i32; sizes.table.words],
            /// What is still hidden of corrections.
            pub offsets: [f32; sizes.table.words],
            /// The watched cells' columns, as last reported.
            reported: [i32; sizes.watched_words],
            pub styles: [Style; sizes.kinds],
        }
        values {
            pub is_predicting: bool = true,
            /// Who is shown, or how, may have to change.
            pub is_outdated: bool = false,
            /// An entity that is on the screen has come to be drawn in another way.
            pub has_switched: bool = false,
            reshapings: u32 = 0,
            /// The next snapshot at which an entity comes or goes.
            next_change: i64 = i64::MAX,
            /// In the last frame, neighbours were in the same snapshots, and none was near a teleport.
            pub was_plain: bool = false,
            /// Set once a way to draw is chosen, so that a firmware that never chooses one does not link it.
            pub chaser: Option<super::paint::Chaser> = None,
            pub own_fader: Fader = Fader::default(),
            pub remote_fader: Fader = Fader::default(),
        }
    }
}

/// The watched cells of all kinds, each with where its column begins in `reported`.
fn watched<'l>(layout: &'l Layout) -> impl Iterator<Item = (&'l Kind, usize, usize)> {
    let cells = layout
        .kinds()
        .iter()
        .flat_map(|kind| layout.cells(kind).iter().enumerate().map(move |(at, cell)| (kind, at, cell)));
    cells.filter(|(.., cell)| cell.is_watched()).scan(0, |end, (kind, at, _)| {
        *end += kind.table.len();
        Some((kind, at, *end - kind.table.len()))
    })
}

impl Picture<'_> {
    pub fn style(&self, kind: &Kind, slot: usize) -> Draw {
        let shown = &self.shown[slot];
        (if shown.styled == self.ids[slot] { shown.style } else { self.styles[kind.number()] }).draw()
    }

    /// Shows and hides entities for the drawn snapshot. Returns whether it had anything to look at.
    pub fn cast(&mut self, world: &mut World, mirror: &Mirror, drawn: i64, events: &mut Events) -> bool {
        if !self.is_outdated && self.reshapings == world.table.reshapings && drawn < self.next_change {
            return false;
        }
        (self.is_outdated, self.next_change) = (false, i64::MAX);
        for number in 0..world.layout.kinds().len() {
            let kind = world.layout.kinds()[number];
            for index in world.table.used(&kind) {
                self.cast_slot(world, mirror, drawn, events, &kind, index);
            }
        }
        world.table.save_slots();
        self.reshapings = world.table.reshapings;
        true
    }

    fn cast_slot(
        &mut self,
        world: &mut World,
        mirror: &Mirror,
        drawn: i64,
        events: &mut Events,
        kind: &Kind,
        index: usize,
    ) {
        let at = kind.table.slot(index);
        let (slot, known) =
            (world.table.slots[at], (index < kind.view.len()).then(|| &mirror.known[kind.past.slot(index)]));
        let is_stepped = slot.role() == Role::Local || (slot.role() == Role::Predicted && self.is_predicting);
        let (is_wanted, came, went) = match known.filter(|_| !is_stepped) {
            None => (is_stepped && slot.is_alive(), None, None),
            Some(known) => {
                let coming = [known.born, known.gone].into_iter().filter(|&snapshot| snapshot > drawn);
                self.next_change = coming.fold(self.next_change, i64::min);
                // What was predicted until now is on the screen already, however young it is.
                let is_due = drawn < known.gone && (known.born <= drawn || self.ids[at] == slot.id);

                (is_due, Some(known.born), Some(known.gone))
            }
        };
        let tick_of = |snapshot: Option<i64>| {
            snapshot.map_or(world.tick, |it| it.min(drawn).saturating_mul(world.send_interval))
        };
        let wanted = if is_wanted { slot.id } else { Entity::NONE };

        if self.ids[at] != wanted && !self.ids[at].is_none() {
            let is_replaced = self.ids[at] != slot.id;
            let cause = match known {
                Some(known) if known.left_view != 0 && (is_replaced || !known.is_live() || !is_stepped) => {
                    Despawn::LeftView
                }
                None if slot.has(Slot::REFUTED) => Despawn::Refused,
                _ => Despawn::Died,
            };
            let tick = if is_replaced { tick_of(came).saturating_sub(1) } else { tick_of(went) };
            if events.push(Entry::despawned(tick, self.ids[at], kind, cause)) {
                self.ids[at] = Entity::NONE;
            }
        }
        let (was_shown, old_mode) = (!self.ids[at].is_none(), self.modes[at]);
        if !was_shown && !wanted.is_none() && events.push(Entry::spawned(tick_of(came), wanted, kind)) {
            (self.ids[at], self.shown[at].is_new) = (wanted, 1);
            // No count of teleports equals this, so it is drawn as after one: with nothing to smooth.
            self.words[kind.table.word(TELEPORTS, index)] = -1;
        }

        self.is_outdated |= self.ids[at] != wanted;
        self.modes[at] = if self.ids[at].is_none() || self.ids[at] != wanted {
            Mode::NONE
        } else if is_stepped {
            Mode::STEPPED
        } else if self.style(kind, at) == Draw::Interpolate {
            Mode::INTERPOLATED
        } else {
            Mode::CHASED
        };
        self.has_switched |= was_shown && self.modes[at] != old_mode;
        if self.ids[at] == slot.id {
            self.shown[at].owner = slot.owner;
        }
        if known.is_none() && slot.has(Slot::SHOWN) == self.ids[at].is_none() {
            world.table.slots[at].set(Slot::SHOWN, !self.ids[at].is_none());
            world.table.is_reshaped = true;
        }
    }

    /// Moves a shown predicted spawn to the slot of the server's entity. Returns whether it was shown.
    pub fn hand_over(
        &mut self,
        layout: &Layout,
        kind: &Kind,
        from: usize,
        to: usize,
        id: Entity,
        events: &mut Events,
    ) -> bool {
        let (old, new) = (kind.table.slot(from), kind.table.slot(to));
        if self.ids[old].is_none() {
            return false;
        }
        if !self.ids[new].is_none() {
            events.push(Entry::despawned(i64::MIN, self.ids[new], kind, Despawn::Died));
        }
        (self.ids[new], self.modes[new], self.shown[new]) = (id, self.modes[old], self.shown[old]);
        (self.ids[old], self.modes[old]) = (Entity::NONE, Mode::NONE);
        kind.table.copy_entity(&mut self.words, from, to);
        kind.table.copy_entity(&mut self.offsets, from, to);
        for (.., start) in watched(layout).filter(|(other, ..)| other.number() == kind.number()) {
            self.reported[start + to] = self.reported[start + from];
        }
        true
    }

    /// Reports each watched field whose drawn value is not the one last reported.
    pub fn report_changes(&mut self, world: &World, events: &mut Events) {
        if self.reported.is_empty() {
            return;
        }
        let layout = &world.layout;
        for (kind, at, start) in watched(layout).filter(|(kind, at, _)| layout.cells(kind)[*at].offset == 0) {
            let name = layout.cells(kind)[at].name;
            let width = layout.cells(kind)[at..].iter().take_while(|cell| cell.name == name).count();
            for index in world.table.used(kind).filter(|&index| !self.ids[kind.table.slot(index)].is_none()) {
                let slot = kind.table.slot(index);
                let places = (0..width)
                    .map(|part| (start + part * kind.table.len() + index, kind.table.word(at + part, index)));
                if places.clone().any(|(reported, drawn)| self.reported[reported] != self.words[drawn])
                    && (self.shown[slot].is_new != 0 || events.push(Entry::changed(self.ids[slot], kind, at)))
                {
                    places.for_each(|(reported, drawn)| self.reported[reported] = self.words[drawn]);
                }
            }
        }
        self.shown.iter_mut().for_each(|shown| shown.is_new = 0);
    }
}
