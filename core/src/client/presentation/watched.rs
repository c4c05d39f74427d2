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
    let cells = layout.kinds().iter().flat_map(|kind| {
        layout
            .cells(kind)
            .iter()
            .enumerate()
            .map(move |(at, cell)| (kind, at, cell))
    });
    cells
        .filter(|(.., cell)| cell.is_watched())
        .scan(0, |end, (kind, at, _)| {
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
        let fields =
            columns(layout).filter(|(kind, at, _)| layout.cells(kind)[*at].begins_watched());
        for (kind, at, start) in fields {
            let cells = &layout.cells(kind)[at..];
            let width = 1 + cells[1..]
                .iter()
                .take_while(|cell| cell.is_watched() && !cell.begins_watched())
                .count();
            for index in world.table.used(kind) {
                let slot = kind.table.slot(index);
                let (id, details) = (visible.ids[slot], &visible.details[slot]);
                let places = |part| {
                    (
                        start + part * kind.table.len() + index,
                        kind.table.word(at + part, index),
                    )
                };
                let words = |part| (self.reported[places(part).0], drawn[places(part).1]);
                if id.is_none() || (0..width).map(words).all(|(old, new)| old == new) {
                    continue;
                }
                // It is no change that a value comes into view, or that an entity goes by another handle.
                let is_withheld =
                    details.news & Details::CHANGED_HANDS != 0 || details.owner != world.me;
                let mut changed = (0..width).filter(|&part| {
                    let (cell, (old, new)) = (&cells[part], words(part));
                    let is_renamed =
                        || world.is_same_reference(Entity::from_word(old), Entity::from_word(new));
                    let is_same = old == new
                        || details.news & Details::APPEARED != 0
                        || cell.is_owner_only() && is_withheld
                        || cell.is_reference() && is_renamed();
                    !is_same
                });
                let span = changed
                    .next()
                    .map(|first| [at + first, at + changed.next_back().unwrap_or(first)]);
                if span.is_none_or(|span| events.push(Entry::changed(id, kind, span))) {
                    (0..width)
                        .map(places)
                        .for_each(|(reported, place)| self.reported[reported] = drawn[place]);
                }
            }
        }
    }
}
