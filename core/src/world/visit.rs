//! A loop gives the game a copy of each entity. The game may also reach that entity by its handle meanwhile, as a
//! blast does that hurts everyone. Both writes are kept.

use super::World;
use crate::checkpoint::kept;
use crate::ids::TableSlot;
use crate::schema::{Cell, TELEPORTS};
use crate::{Entity, Error};

/// Shows a function each word of a struct.
pub(super) type Words<'w> = &'w dyn Fn(&mut dyn FnMut(i32));

/// The innermost loop's visit.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub entity: Entity,
    /// A write by its handle has changed its pose.
    pub was_moved: bool,
}

impl World<'_> {
    /// Writes the fields in which a visit's copy has `changed` from the `original`, and leaves the others as they are.
    /// With `restores_pose`, the table's pose is taken to be the original's.
    pub(super) fn merge(
        &mut self,
        at: TableSlot,
        [original, changed]: [Words; 2],
        restores_pose: bool,
    ) -> Result<(), Error> {
        let kind = *self.kind_at(at);
        let cells = &self.layout.cells(&kind)[TELEPORTS + 1..];
        let place = |cell: usize| kind.table.word(TELEPORTS + 1 + cell, kind.table.index(at));
        let words = self.table.words_mut();

        let mut cell = 0;
        original(&mut |word| {
            self.scratch[cell] = word;
            if restores_pose && (cells[cell].is_position() || cells[cell].is_rotation()) {
                words[place(cell)] = word;
            }
            cell += 1;
        });

        // The last fields that were changed through the copy, and by the handle.
        let mut by_copy = None;
        let mut by_handle = None;
        let mut clash: Option<&Cell> = None;
        let mut cell = 0;
        changed(&mut |word| {
            let field = Some(cells[cell].name);
            if words[place(cell)] != self.scratch[cell] {
                by_handle = field;
            }
            if word != self.scratch[cell] {
                by_copy = field;
                words[place(cell)] = word;
            }
            if by_copy == field && by_handle == field {
                clash = Some(&cells[cell]);
            }
            cell += 1;
        });
        let Some(cell) = clash else { return Ok(()) };
        Err(Error::WrittenTwice {
            kind: self.layout.name(&kind),
            field: self.layout.field_name(&kind, cell),
        })
    }
}

kept! {
    struct Visit { entity, was_moved }
}
