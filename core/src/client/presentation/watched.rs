//! Reports changes of watched fields, as they are drawn.

use super::events::{Entry, Events};
use super::visibility::{Details, Visible};
use crate::Entity;
use crate::schema::{Kind, Layout, Sizes};
use crate::storage::stored;
use crate::world::World;

stored! {
    pub(super) struct Watched(sizes: &Sizes) {
        slices {
            /// A column for each watched cell, with its words as they were last reported.
            reported: [i32; sizes.watched_words],
        }
    }
}

/// Each watched cell's kind, its number within that, and where its column begins in `reported`.
fn columns<'l>(layout: &'l Layout) -> impl Iterator<Item = (&'l Kind, usize, usize)> {
    let cells = layout
        .kinds()
        .iter()
        .flat_map(|kind| layout.cells(kind).iter().enumerate().map(move |(at, cell)| (kind, at, cell)));
    cells.filter(|(.., cell)| cell.is_watched()).scan(0, |end, (kind, at, _)| {
        *end += kind.table.len();
        Some((kind, at, *end - kind.table.len()))
    })
}

impl Watched<'_> {
    pub fn copy_entity(&mut self, layout: &Layout, kind: &Kind, from: usize, to: usize) {
        for (.., start) in columns(layout).filter(|(other, ..)| other.number() == kind.number()) {
            self.reported[start + to] = self.reported[start + from];
        }
    }

    /// Reports each watched field whose `drawn` words are not those last reported.
    pub fn report(&mut self, world: &World, visible: &Visible, drawn: &[i32], events: &mut Events) {
        if self.reported.is_empty() {
            return;
        }
        let layout = &world.layout;
        for (kind, at, start) in columns(layout).filter(|(kind, at, _)| layout.cells(kind)[*at].offset == 0) {
            let name = layout.cells(kind)[at].name;
            let width = layout.cells(kind)[at..].iter().take_while(|cell| cell.name == name).count();
            for index in world.table.used(kind) {
                let slot = kind.table.slot(index);
                let id = visible.ids[slot];
                let places = (0..width)
                    .map(|part| (start + part * kind.table.len() + index, kind.table.word(at + part, index)));
                if id.is_none()
                    || places.clone().all(|(reported, place)| self.reported[reported] == drawn[place])
                {
                    continue;
                }
                // It is no change that a value comes into view, or that an entity goes by another handle.
                let (details, cell) = (&visible.details[slot], &layout.cells(kind)[at]);
                let is_renamed = |(reported, place): (usize, usize)| {
                    world.is_same_reference(
                        Entity::from_word(self.reported[reported]),
                        Entity::from_word(drawn[place]),
                    )
                };
                let is_same = details.news & Details::APPEARED != 0
                    || cell.is_owner_only()
                        && (details.news & Details::CHANGED_HANDS != 0 || details.owner != world.me)
                    || cell.is_reference() && places.clone().all(is_renamed);
                if is_same || events.push(Entry::changed(id, kind, at)) {
                    places.for_each(|(reported, place)| self.reported[reported] = drawn[place]);
                }
            }
        }
    }
}
