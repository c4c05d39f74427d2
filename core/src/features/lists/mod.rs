//! Lists and optionals, and kinds with so many values that most are as they were. Such a field or
//! kind turns this on.
//!
//! The schema lays a list out as cells: its length, which is its *guard*, and then room for every
//! item. So rounding, history and comparing need not know of lists. This keeps the unused room
//! blank, sends only the columns that have changed, and tells the drawing when a place holds
//! another item.

mod columns;
mod items;
mod splice;
#[cfg(test)]
mod tests;

use core::ops::Range;

use items::is_another_item;

use crate::client::Client;
use crate::client::hooks::ClientHooks;
use crate::client::presentation::DrawnKind;
use crate::schema::{Item, Layout, Sizes, Unrounded};
use crate::server::Server;
use crate::server::hooks::ServerHooks;
use crate::storage::Storage;
use crate::world::Sample;

pub(crate) struct OnClient;

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, _: &Sizes, _: &mut Storage<'a>) {
        add_cell_hooks(&mut client.world.layout);
        client.replica.read_sparse = Some(columns::read);
        client.presentation.drawn.painters.before_drawing = Some(drop_offsets_of_moved_items);
    }
}

pub(crate) struct OnServer;

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, _: &Sizes, _: &mut Storage<'a>) {
        add_cell_hooks(&mut server.world.layout);
        server.snapshots.write_sparse = Some(columns::write);
    }
}

fn add_cell_hooks(layout: &mut Layout) {
    layout.hooks.tidy.extend([clear_unused as _]);
    layout.hooks.are_unrelated = Some(is_another_item);
}

/// Gives each cell beyond the end of its list its initial word. So equal states have equal counts,
/// and what was removed is not sent.
fn clear_unused(
    &mut Unrounded {
        cells,
        ref mut words,
        stride,
        len,
    }: &mut Unrounded,
) {
    for (at, cell) in cells.iter().enumerate() {
        let Some(item) = Item::around(cells, at) else {
            continue;
        };
        let blank = cell.word(cell.initial());
        for index in 0..len {
            if words[item.guard * stride + index] <= item.index as i32 {
                words[at * stride + index] = blank;
            }
        }
    }
}

/// An offset belongs to what was last drawn at a list's index, and not to an item that has taken
/// its place.
fn drop_offsets_of_moved_items(drawn: &mut DrawnKind, sample: &Sample, indices: &Range<usize>) {
    let DrawnKind {
        kind,
        cells,
        words,
        offsets,
        ..
    } = drawn;
    if !kind.has_guards() {
        return;
    }
    for index in indices.clone() {
        let old = |at: usize| cells[at].round(words[kind.table.word(at, index)]).0;
        let new = |at: usize| sample.stepped.get(at, index);
        for at in (0..cells.len()).filter(|&at| cells[at].is_guarded()) {
            let offset = &mut offsets[kind.table.word(at, index)];
            if *offset != 0.0 && is_another_item(cells, at, &old, &new) {
                *offset = 0.0;
            }
        }
    }
}
