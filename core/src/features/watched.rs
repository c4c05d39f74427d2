//! Reports changes of a field as they are drawn. [`watched`](crate::Field::watched) turns this on.

use crate::Entity;
use crate::client::hooks::ClientHooks;
use crate::client::presentation::{Details, Entry, Move, Presentation};
use crate::client::{Client, ClientConfig, Event};
use crate::schema::Cell;
use crate::schema::{Kind, Layout, Sizes};
use crate::storage::{Storage, stored};
use crate::world::World;

stored! {
    pub(crate) struct Watched(sizes: &Sizes) {
        slices {
            /// A column for each watched cell, with its words as they were last reported.
            reported: [i32; sizes.watched_words],
        }
    }
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Watched::size(sizes)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.features.watched = Some(Watched::new(sizes, storage));
    }

    fn move_drawn(&self, client: &mut Client, moved: Move) {
        if let Some(watched) = &mut client.features.watched {
            watched.copy_entity(&client.world.layout, moved);
        }
    }

    fn after_drawing(&self, client: &mut Client) {
        if let Some(watched) = &mut client.features.watched {
            watched.report(&client.world, &mut client.presentation);
        }
    }

    fn event<'c>(&self, client: &'c Client, entry: &Entry) -> Option<Event<'c>> {
        let [first, last] = entry.changed_cells()?;
        let layout = &client.world.layout;
        let kind = &layout.kinds()[usize::from(entry.kind)];
        Some(Event::Changed {
            entity: entry.entity,
            kind: layout.name(kind),
            field: layout.field_name(kind, &layout.cells(kind)[first]),
            path: layout.path(kind, first..=last),
        })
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
    pub fn copy_entity(&mut self, layout: &Layout, Move { kind, from, to }: Move) {
        for (.., start) in columns(layout).filter(|(other, ..)| other.number() == kind.number()) {
            self.reported[start + to] = self.reported[start + from];
        }
    }

    /// Reports each watched field whose drawn words are not those last reported.
    pub fn report(&mut self, world: &World, presentation: &mut Presentation) {
        let Presentation {
            visible,
            drawn,
            events,
            ..
        } = presentation;
        let drawn = &drawn.words;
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
                let id = visible.ids[slot];
                let details = &visible.details[slot];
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
                // It is no change that a value comes into view, or that an entity goes by another
                // handle.
                let is_withheld = |cell: &Cell| {
                    details.news & Details::CHANGED_HANDS != 0
                        || details.owner != world.me && !cell.is_for_team()
                };
                let mut changed = (0..width).filter(|&part| {
                    let cell = &cells[part];
                    let (old, new) = words(part);
                    let is_renamed =
                        || world.is_same_reference(Entity::from_word(old), Entity::from_word(new));
                    let is_same = old == new
                        || details.news & Details::APPEARED != 0
                        || cell.is_owner_only() && is_withheld(cell)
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

#[cfg(test)]
mod tests {
    use crate::testing::*;

    record! { struct Hero { hp: u8 = integer(0, 9).watched(), mana: u8 = integer(0, 9) } }

    #[test]
    fn only_a_change_of_a_watched_field_is_reported() {
        let mut pair = Pair::new(&BARE.entities(&[Hero::SHAPE]));
        let hero = pair.world().spawn(&Hero { hp: 5, mana: 5 }).unwrap();
        let changed = |event: Event| {
            if let Event::Changed { field, .. } = event {
                Some(field)
            } else {
                None
            }
        };
        assert!(pair.events(10, changed).is_empty());
        pair.world().set(hero, &Hero { hp: 4, mana: 4 }).unwrap();
        assert_eq!(pair.events(10, changed), ["hp"]);
    }
}
