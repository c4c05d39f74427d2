use super::description::Type;
use super::shape::Part;
use super::{Field, Group, Schema};
use crate::storage::{larger, smaller};

/// The most cells in a message or an effect that waits in the ordinary queues, each place of which
/// has room for it.
pub(super) const QUEUED_CELLS: usize = 1024;
/// An entity of up to this many cells fits the smallest packet that any path carries.
const DENSE_CELLS: usize = 90;

/// What a record's fields add up to, with those that the engine adds.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    group: Group,
    pub cells: usize,
    names: usize,
    longest_name: usize,
    guards: usize,
    watched: usize,
    /// The room in its long text and bytes.
    long_bytes: usize,
    /// Some field is more than a single value.
    has_parts: bool,
}

impl Weight {
    pub const fn of(part: &Part) -> Self {
        let mut weight = Self {
            group: part.group,
            cells: 0,
            names: 1,
            longest_name: part.shape.name.len(),
            guards: 0,
            watched: 0,
            long_bytes: 0,
            has_parts: false,
        };
        let mut at = 0;
        while let Some(field) = part.field(at) {
            weight.cells = weight.cells.saturating_add(field.cells());
            weight.add(&field, 1, false);
            // The engine's own arrays have no use for paths.
            weight.has_parts |= part.declares(at) && (field.layers.len() > 0 || !field.is_flat());
            at += 1;
        }
        weight
    }

    const fn add(&mut self, field: &Field, copies: usize, is_in_watched: bool) {
        self.names += 1;
        self.longest_name = larger(self.longest_name, field.name.len());
        self.guards |= field.layers.guards();
        if field.notify && !is_in_watched {
            self.watched = self
                .watched
                .saturating_add(copies.saturating_mul(field.cells()));
        }
        if let (true, Type::Text(bytes) | Type::Bytes(bytes)) = (field.is_long(), field.of) {
            self.long_bytes = self.long_bytes.saturating_add(bytes);
        }
        let mut at = 0;
        while at < field.members().len() {
            let copies = copies.saturating_mul(field.layers.elements());
            self.add(&field.members()[at], copies, is_in_watched || field.notify);
            at += 1;
        }
    }

    /// Whether it is a kind of which only the cells that changed are named, and that may be sent in
    /// fragments.
    pub const fn is_sparse(&self) -> bool {
        self.group.is_kind() && (self.guards > 0 || self.cells > DENSE_CELLS)
    }

    /// Whether it is a message that travels as a transfer, and not through the queues.
    pub const fn is_big(&self) -> bool {
        matches!(self.group, Group::Message) && (self.long_bytes > 0 || self.cells > QUEUED_CELLS)
    }
}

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
    pub tick_rate: u32,
    /// The most entities of one kind that a client sees.
    scope_limit: usize,
    /// The places for each kind that a client keeps for its own spawns.
    spawns: usize,
    pub records: usize,
    pub kinds: usize,
    pub names: usize,
    pub longest_name: usize,
    pub cells: usize,
    pub input_cells: usize,
    /// Those of them that the game declared.
    pub declared_input_cells: usize,
    pub buttons: usize,
    pub summed_cells: usize,
    pub has_switchable: bool,
    /// The entities in one client's scope that carry their owners' inputs.
    pub relaying_slots: usize,
    pub has_parts: bool,
    /// Whether any kind is [sparse](Weight::is_sparse).
    pub has_sparse: bool,
    /// The cells of the largest kind.
    pub entity_cells: usize,
    /// The most entities of any one kind that a client sees.
    pub largest_scope: usize,
    /// The cells of the largest effect, or message that is not big.
    pub message_cells: usize,
    /// The most cells, and the most long bytes, in any big message.
    pub big_cells: usize,
    pub long_bytes: usize,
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
        tick_rate: 0,
        scope_limit: 0,
        spawns: 0,
        records: 0,
        kinds: 0,
        names: 0,
        longest_name: 0,
        cells: 0,
        input_cells: 0,
        declared_input_cells: 0,
        buttons: 0,
        summed_cells: 0,
        has_switchable: false,
        relaying_slots: 0,
        has_parts: false,
        has_sparse: false,
        entity_cells: 0,
        largest_scope: 0,
        message_cells: 0,
        big_cells: 0,
        long_bytes: 0,
        watched_words: 0,
        predicted_values: 0,
        table: Extent::NONE,
        history: Extent::NONE,
        scope: Extent::NONE,
    };

    pub const fn new(schema: &Schema, is_server: bool, scope_limit: usize, spawns: usize) -> Self {
        let mut sizes = Self {
            is_server,
            tick_rate: schema.tick_rate,
            scope_limit,
            spawns,
            ..Self::NONE
        };
        while let Some(part) = schema.part(sizes.records) {
            let [table, history, scope] = sizes.slots_for(&part);
            let weight = Weight::of(&part);
            let mut fields = 0;
            let cells = weight.cells;
            while let Some(field) = part.field(fields) {
                if matches!(part.group, Group::Input) && part.declares(fields) {
                    sizes.declared_input_cells += field.cells();
                }
                fields += 1;
                sizes.buttons += field.buttons();
                sizes.summed_cells += if field.summed { field.cells() } else { 0 };
            }
            sizes.watched_words += weight.watched * table;
            sizes.has_parts |= weight.has_parts;
            sizes.has_sparse |= weight.is_sparse();
            sizes.has_switchable |= part.is_switchable();
            sizes.relaying_slots += if part.relays_input() { scope } else { 0 };
            sizes.records += 1;
            sizes.names += weight.names;
            sizes.longest_name = larger(sizes.longest_name, weight.longest_name);
            sizes.cells += cells;
            sizes.predicted_values += table * (cells + 1);
            sizes.table.add(table, cells);
            sizes.history.add(history, cells);
            sizes.scope.add(scope, cells);
            sizes.largest_scope = larger(sizes.largest_scope, scope);
            match part.group {
                Group::Entity | Group::Singleton => {
                    sizes.kinds += 1;
                    sizes.entity_cells = larger(sizes.entity_cells, cells);
                }
                Group::Input => {
                    sizes.input_cells = cells;
                }
                Group::Message if weight.is_big() => {
                    sizes.big_cells = larger(sizes.big_cells, cells);
                    sizes.long_bytes = larger(sizes.long_bytes, weight.long_bytes);
                }
                Group::Message | Group::Effect => {
                    sizes.message_cells = larger(sizes.message_cells, cells);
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

    pub const fn nodes(&self) -> usize {
        if self.has_parts { self.names } else { 0 }
    }

    pub const fn name_bytes(&self) -> usize {
        self.names * self.longest_name
    }

    /// For how many kinds the server needs a `predict_within`.
    pub const fn radii(&self) -> usize {
        self.on_server(if self.has_switchable { self.kinds } else { 0 })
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
