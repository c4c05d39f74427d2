use super::shape::Part;
use super::{Group, Schema};
use crate::storage::{larger, smaller};

/// So many entities, taking so many cells.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub slots: usize,
    pub words: usize,
}

impl Extent {
    const NONE: Self = Self { slots: 0, words: 0 };

    const fn add(&mut self, slots: usize, cells: usize) {
        self.slots += slots;
        self.words += slots * cells;
    }
}

/// The numbers from which every table takes its length. All of it can be worked out when compiling.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub is_server: bool,
    /// The most entities of one kind that a client sees.
    scope_limit: usize,
    /// The places for each kind that a client keeps for its own spawns.
    spawns: usize,
    pub records: usize,
    pub kinds: usize,
    pub names: usize,
    pub cells: usize,
    pub input_cells: usize,
    pub buttons: usize,
    pub summed_cells: usize,
    pub can_rewind: bool,
    pub has_attachable: bool,
    pub has_switchable: bool,
    /// The entities in one client's scope that carry their owners' inputs.
    pub relaying_slots: usize,
    /// The cells of the largest message or effect.
    pub message_cells: usize,
    pub has_messages: bool,
    pub has_effects: bool,
    /// The cells of watched fields, over all of `table`.
    pub watched_words: usize,
    /// The most values that a client can predict: its cells and a handle for each entity.
    pub predicted_values: usize,
    /// The entities that this side can hold.
    pub table: Extent,
    /// The entities that this side keeps history of.
    pub history: Extent,
    /// The entities that one client can see.
    pub scope: Extent,
}

impl Sizes {
    pub const NONE: Self = Self {
        is_server: false,
        scope_limit: 0,
        spawns: 0,
        records: 0,
        kinds: 0,
        names: 0,
        cells: 0,
        input_cells: 0,
        buttons: 0,
        summed_cells: 0,
        can_rewind: false,
        has_attachable: false,
        has_switchable: false,
        relaying_slots: 0,
        message_cells: 0,
        has_messages: false,
        has_effects: false,
        watched_words: 0,
        predicted_values: 0,
        table: Extent::NONE,
        history: Extent::NONE,
        scope: Extent::NONE,
    };

    pub const fn new(schema: &Schema, is_server: bool, scope_limit: usize, spawns: usize) -> Self {
        let mut sizes =
            Self { is_server, scope_limit, spawns, has_attachable: schema.has_attachable, ..Self::NONE };
        while let Some(part) = schema.part(sizes.records) {
            let [table, history, scope] = sizes.slots_for(&part);
            let (mut fields, mut cells) = (0, 0);
            while let Some(field) = part.field(fields) {
                fields += 1;
                cells += field.cells();
                sizes.buttons += field.buttons();
                sizes.summed_cells += if field.summed { field.cells() } else { 0 };
                sizes.watched_words += if field.notify { field.cells() * table } else { 0 };
            }
            sizes.has_switchable |= part.is_switchable();
            sizes.relaying_slots += if part.relays_input() { scope } else { 0 };
            sizes.records += 1;
            sizes.names += 1 + fields;
            sizes.cells += cells;
            sizes.predicted_values += table * (cells + 1);
            sizes.table.add(table, cells);
            sizes.history.add(history, cells);
            sizes.scope.add(scope, cells);
            match part.group {
                Group::Entity | Group::Singleton => sizes.kinds += 1,
                Group::Input => {
                    sizes.input_cells = cells;
                    sizes.can_rewind = part.carries_drawn_time();
                }
                Group::Message | Group::Effect => {
                    sizes.message_cells = larger(sizes.message_cells, cells);
                    sizes.has_messages = true;
                    sizes.has_effects |= matches!(part.group, Group::Effect);
                }
            }
        }
        sizes
    }

    /// The record's slots in the table, in history, and in one client's scope.
    pub(super) const fn slots_for(&self, part: &Part) -> [usize; 3] {
        let capacity = part.capacity();
        let scope = smaller(capacity, self.scope_limit);
        if self.is_server {
            [capacity, capacity, scope]
        } else if matches!(part.group, Group::Entity) {
            [scope + smaller(capacity, self.spawns), scope, scope]
        } else {
            [scope, scope, scope]
        }
    }

    /// `count` if the schema has messages or effects, and otherwise zero.
    pub const fn with_messages(&self, count: usize) -> usize {
        if self.has_messages { count } else { 0 }
    }

    /// `count` if the schema has effects, and otherwise zero.
    pub const fn with_effects(&self, count: usize) -> usize {
        if self.has_effects { count } else { 0 }
    }

    /// `count` if some kind is attachable, and otherwise zero.
    pub const fn with_attachable(&self, count: usize) -> usize {
        if self.has_attachable { count } else { 0 }
    }

    /// `count` if some kind is predicted by some clients and not by others, and otherwise zero.
    pub const fn with_switchable(&self, count: usize) -> usize {
        if self.has_switchable { count } else { 0 }
    }

    /// `count` on the server, and zero on a client.
    pub const fn on_server(&self, count: usize) -> usize {
        if self.is_server { count } else { 0 }
    }

    /// `count` on a client, and zero on the server.
    pub const fn on_client(&self, count: usize) -> usize {
        if self.is_server { 0 } else { count }
    }
}
