//! What must hold between the parts of a client that a checkpoint has filled. Each part has checked
//! itself by then.

use crate::client::Client;
use crate::connection::{Mailbox, Reliable, check_fit};
use crate::features::big_messages::{BigMessages, Queue};
use crate::features::state::{Inboxes, LaneStates};
use crate::ids::TableSlot;
use crate::schema::{Cell, Class, Group, Kind, Layout};
use crate::wire::{Addressing, Welcome};
use crate::world::{MessageHeader, MessageQueue, Rows, Slot, Table, World};

impl Client<'_> {
    pub(super) fn is_sound(&self) -> bool {
        self.has_sound_session()
            && self.has_sound_slots()
            && self.has_sound_counts()
            && self.has_sound_messages()
    }

    fn has_sound_session(&self) -> bool {
        let Self {
            world, prediction, ..
        } = self;
        let fits = |session: &Addressing| {
            let limit = usize::from(session.packet_limit);
            limit <= self.config.packet_limit && check_fit(&world.layout.compiled(), limit).is_ok()
        };
        let ticks = prediction.inputs.ticks();
        self.connection
            .session()
            .map(Welcome::addressing)
            .iter()
            .chain(&self.farewell)
            .all(fits)
            && (self.farewell.is_none() || !ticks.is_empty())
            && world.tick.is_reachable()
            && ticks.end <= prediction.tick + 1
            && self
                .replica
                .confirmed
                .is_none_or(|state| state.snapshot <= world.history.newest)
    }

    /// Each slot that anything may look at holds an entity of its own pool's kind.
    fn has_sound_slots(&self) -> bool {
        let World {
            layout,
            table,
            features,
            ..
        } = &self.world;
        let is_sound = |kind: &Kind, index: usize| {
            let at = kind.table.slot(index);
            let slot = &table.slots()[at];
            let is_blank = *slot == Slot::default()
                && table.first_handle(at).is_none()
                && self.presentation.visible.ids[at].is_none();
            is_blank || usize::from(slot.kind) == kind.number() && table.used(kind).contains(&index)
        };
        let relays = |at: &TableSlot| {
            layout.kinds().iter().any(|kind| {
                kind.relays_input()
                    && kind.table.slots().contains(at)
                    && self.world.kind_at(*at).number() == kind.number()
            })
        };
        let kinds = layout.kinds();
        kinds.iter().all(|kind| {
            table.is_sound(kind) && (0..kind.table.len()).all(|index| is_sound(kind, index))
        }) && features
            .relayed_inputs
            .iter()
            .all(|known| known.slots[..known.len].iter().all(relays))
            && self.world.trail.is_sound(layout)
    }

    fn has_sound_counts(&self) -> bool {
        let World {
            layout,
            table,
            history,
            players,
            ..
        } = &self.world;
        let inputs = &self.prediction.inputs;
        let ahead = self
            .features
            .instant
            .as_ref()
            .map_or(table.counts(), |instant| &instant.counts);
        let snapshots = history
            .counts
            .chunks((history.counts.len() / (history.depth + 1)).max(1));
        let are_kinds_sound = layout.kinds().iter().all(|kind| {
            let cells = layout.cells(kind);
            let mut stepped = [table.counts(), &self.prediction.previous, ahead].into_iter();
            stepped.all(|counts| are_in_range(cells, Rows::new(counts, &kind.table)))
                && are_in_range(cells, self.replica.latest(kind))
                && snapshots
                    .clone()
                    .all(|counts| are_in_range(cells, Rows::new(counts, &kind.history)))
                && are_words_of_counts(table, kind, cells)
        });
        let cells = layout.input_cells();
        let mut rows = inputs
            .rows
            .chunks(cells.len().max(1))
            .chain([&*inputs.current, players.input(0)]);
        are_kinds_sound && rows.all(|row| are_in_range(layout.declared_input(), Rows::of_one(row)))
    }

    fn has_sound_messages(&self) -> bool {
        let mut logs = self.features.effects.iter();
        are_lanes_sound(&self.lanes.states, &self.world, &self.inboxes)
            && logs.all(|effects| holds_only(&self.world.layout, &effects.log, Group::Effect))
    }
}

/// A place that was never used is all zeros.
fn holds_only(layout: &Layout, queue: &MessageQueue, group: Group) -> bool {
    let belongs = |header: &MessageHeader| {
        let kind = layout.records().get(usize::from(header.record));
        kind.is_some_and(|kind| kind.is(group) && !kind.is_big())
    };
    queue.iter().all(|(header, _)| belongs(&header))
        && queue
            .headers
            .iter()
            .all(|header| header.record == 0 || belongs(header))
}

/// Whether each message is of its lane's sort, and each big one is in its memory.
pub(crate) fn are_lanes_sound(lanes: &LaneStates, world: &World, inboxes: &Inboxes) -> bool {
    let layout = &world.layout;
    let is_sound = |lane: &Reliable| {
        let queues = [&lane.sender.queue, &lane.receiver.queue];
        queues
            .iter()
            .all(|queue| holds_only(layout, queue, lane.group()))
            && lane.receiver.has_headers()
    };
    let are_held = |queue: &Queue, memory: Option<&BigMessages>, has_cells: bool| {
        queue.all().iter().all(|placed| {
            let kind = layout.records().get(usize::from(placed.header.record));
            let span = placed.span();
            kind.filter(|kind| kind.is_big())
                .zip(memory)
                .is_some_and(|(kind, memory)| {
                    let cells = if has_cells { kind.table.cells() } else { 0 };
                    memory.holds(placed.header.alias, cells, span.end - span.start)
                })
        })
    };
    let mut unreliable = lanes
        .unreliable
        .iter()
        .flat_map(|lane| [&lane.outgoing, &lane.incoming]);
    lanes.messages.iter().chain(&lanes.effects).all(is_sound)
        && unreliable.all(|queue| holds_only(layout, queue, Group::Message))
        && lanes.big_messages.iter().all(|lane| {
            are_held(&lane.sender.queue, world.big_outbox(), false)
                && are_held(&lane.receiver.queue, inboxes.big_messages.as_ref(), true)
        })
}

/// Whole numbers and angles only, since nothing counts or indexes by a real. Storage that was never
/// used is zero.
fn are_in_range(cells: &[Cell], rows: Rows) -> bool {
    let mut checked = cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| matches!(cell.class, Class::WHOLE | Class::ANGLE) && !cell.is_summed());
    checked.all(|(at, cell)| {
        rows.column(at)
            .iter()
            .all(|&count| count == 0 || cell.within_range(count) == count)
    })
}

/// So the game's step sees only values that its schema allows.
fn are_words_of_counts(table: &Table, kind: &Kind, cells: &[Cell]) -> bool {
    cells.iter().enumerate().all(|(at, cell)| {
        let living = table
            .used(kind)
            .filter(|&index| table.slots()[kind.table.slot(index)].is_alive());
        let mut places = living.map(|index| kind.table.word(at, index));
        places.all(|place| {
            table.words()[place] == cell.word(table.counts()[place])
                && cell.is_finite(table.words()[place])
        })
    })
}
