//! Puts attached entities on their parents as those are drawn.
//!
//! All other drawing works on poses that are measured from the parent. So each frame begins by
//! bringing those back, and ends by turning them into the world's terms.

use bytemuck::{Pod, Zeroable};

use super::Pose;
use super::calls::{MAX_CHAIN, parent_cell};
use super::stepping_over::carry_on;
use crate::client::presentation::{Details, Fade, Frame, Mode, Move, Presentation, crossing};
use crate::ids::TableSlot;
use crate::math::Blendable;
use crate::schema::{Kind, Sizes, TELEPORTS, word};
use crate::storage::stored;
use crate::time::seconds;
use crate::world::World;
use crate::{Entity, Vec3};

/// A [`Pose`] that can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Plain([f32; 3], [f32; 4]);

impl From<Pose> for Plain {
    fn from(pose: Pose) -> Self {
        Self(pose.position.into(), pose.rotation.into())
    }
}

impl From<Plain> for Pose {
    fn from(plain: Plain) -> Self {
        Self {
            position: plain.0.into(),
            rotation: plain.1.into(),
        }
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Rider {
    /// The words of its pose before it was placed.
    local: [i32; 7],
    /// Where it was last drawn, how fast that moved, and where its parent was.
    drawn: Plain,
    velocity: [f32; 3],
    parent: Plain,
    /// What is still hidden of its last step on or off, and for how many more seconds.
    shift: [f32; 3],
    twist: [f32; 3],
    crossing: f32,
    /// Its counts of teleports and of changes of parent, as last drawn.
    counts: [i32; 2],
    /// Its drawn words are in the world's terms.
    is_placed: u32,
}

stored! {
    pub(crate) struct Riders(sizes: &Sizes) {
        per_slot {
            all: [TableSlot => Rider; sizes.table.slots],
        }
    }
}

fn attachable_slots<'w>(world: &'w World) -> impl Iterator<Item = (&'w Kind, usize)> {
    let kinds = world
        .layout
        .kinds()
        .iter()
        .filter(|kind| kind.is_relative());
    kinds.flat_map(|kind| world.table.used(kind).map(move |index| (kind, index)))
}

/// The places of an entity's position and rotation among the drawn words.
fn places(world: &World, kind: &Kind, index: usize) -> impl Iterator<Item = usize> {
    let (first, axes) = world.layout.position(kind).unwrap_or_default();
    let rotation = kind
        .rotation()
        .map_or(0..0, |at| at..at + if axes == 3 { 4 } else { 1 });
    (first..first + axes)
        .chain(rotation)
        .map(move |cell| kind.table.word(cell, index))
}

impl Riders<'_> {
    /// Makes the drawn `words` of each attachable entity what they were before it was placed.
    pub fn lift(&mut self, world: &World, words: &mut [i32]) {
        for (kind, index) in attachable_slots(world) {
            let rider = &mut self.all[kind.table.slot(index)];
            if core::mem::take(&mut rider.is_placed) != 0 {
                places(world, kind, index)
                    .zip(rider.local)
                    .for_each(|(place, word)| words[place] = word);
            }
        }
    }

    pub fn copy_entity(&mut self, Move { kind, from, to }: Move) {
        if kind.is_relative() {
            self.all[kind.table.slot(to)] = self.all[kind.table.slot(from)];
        }
    }

    /// Turns each drawn pose, which is measured from its parent, into a pose in the world.
    pub fn place_all(&mut self, frame: &Frame, screen: &mut Presentation) {
        let world = frame.world;
        for (kind, index) in attachable_slots(world) {
            let at = kind.table.slot(index);
            let words = &mut screen.drawn.words;
            if screen.visible.modes[at] == Mode::INTERPOLATED
                && let Some(position) = carry_on(
                    world,
                    at,
                    words[kind.table.word(TELEPORTS, index)],
                    screen.remote_moment,
                )
            {
                for (cell, axis) in world.layout.place(kind).zip(<[f32; 3]>::from(position)) {
                    words[kind.table.word(cell, index)] = word(axis);
                }
            }
        }
        for at in attachable_slots(frame.world).map(|(kind, index)| kind.table.slot(index)) {
            if !screen.visible.ids[at].is_none() {
                self.place(frame, screen, at, MAX_CHAIN);
            }
        }
    }

    /// Places an entity on up to so many `parents`, unless it is placed already, and returns where
    /// it is drawn.
    fn place(
        &mut self,
        frame: &Frame,
        screen: &mut Presentation,
        at: TableSlot,
        parents: usize,
    ) -> Pose {
        let words = &screen.drawn.words;
        let world = frame.world;
        let dt = seconds(frame.elapsed);
        let layout = &world.layout;
        let kind = world.kind_at(at);
        let index = kind.table.index(at);
        let local = Pose::read(layout, kind, &|cell| words[kind.table.word(cell, index)]);
        let Some(cell) = parent_cell(layout, kind).filter(|_| self.all[at].is_placed == 0) else {
            return local;
        };
        let mut rider = self.all[at];
        self.all[at].is_placed = 1;
        places(world, kind, index)
            .zip(&mut rider.local)
            .for_each(|(place, word)| *word = words[place]);

        let [teleports, parent, reparented] =
            [TELEPORTS, cell, cell + 1].map(|cell| words[kind.table.word(cell, index)]);
        let parent = Entity::from_word(parent);
        let is_new = screen.visible.details[at].news & Details::APPEARED != 0;
        let has_stepped_over = !is_new && reparented != rider.counts[1];
        let carrier = match screen
            .visible
            .slot_of(world, parent)
            .filter(|_| parents > 0)
        {
            Some(slot) => self.place(frame, screen, slot, parents - 1),
            None if parent.is_none() => Pose::default(),
            None if is_new || has_stepped_over => world
                .find(parent)
                .map_or(Pose::default(), |slot| world.pose_at(slot)),
            // The parent has gone from the screen before the child is drawn to have left it.
            None => rider.parent.into(),
        };
        let pose = carrier.carry(local);
        let last = Pose::from(rider.drawn);

        let jumps = |[teleports, reparented]: [i32; 2]| teleports.wrapping_sub(reparented) & 0xff;
        let has_jumped = is_new || jumps([teleports, reparented]) != jumps(rider.counts);
        if has_jumped {
            rider = Rider {
                local: rider.local,
                ..Rider::default()
            };
        } else if has_stepped_over {
            // The old parent and the new one may be drawn for different moments. The jump between
            // them is hidden as when an entity crosses from predicted to watched.
            rider.shift = (last.position + Vec3::from(rider.velocity) * dt - pose.position).into();
            rider.twist = last.rotation.minus(pose.rotation).into();
            rider.crossing = 2.0 * screen.gap;
        }
        let smoothing = &frame.own_smoothing;
        let keep = match crossing::fade(
            &mut rider.crossing,
            Fade::new(smoothing.decay, dt),
            smoothing,
            dt,
        ) {
            Fade::Keep(keep) => keep,
            Fade::Linear(_) => 0.0,
        };
        let [shift, twist] = [rider.shift, rider.twist].map(|offset| Vec3::from(offset) * keep);
        let is_slight = shift.dot(shift) + twist.dot(twist) < 1e-10;
        let [shift, twist] = if is_slight {
            [Vec3::ZERO; 2]
        } else {
            [shift, twist]
        };
        let pose = Pose {
            position: pose.position + shift,
            rotation: pose.rotation.plus(twist),
        };
        if !parent.is_none() || !is_slight {
            let words = &mut screen.drawn.words;
            pose.write(layout, kind, &mut |cell, word| {
                words[kind.table.word(cell, index)] = word
            });
        }
        let velocity = if dt > 0.0 && !has_jumped {
            ((pose.position - last.position) / dt).into()
        } else {
            rider.velocity
        };
        self.all[at] = Rider {
            drawn: pose.into(),
            velocity,
            parent: carrier.into(),
            shift: shift.into(),
            twist: twist.into(),
            counts: [teleports, reparented],
            is_placed: 1,
            ..rider
        };
        pose
    }
}
