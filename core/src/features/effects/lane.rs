use crate::connection::{Carriage, LaneKind};
use crate::schema::{Group, Sizes};

pub(super) static LANE: LaneKind = LaneKind {
    get: |states| Some(states.effects.as_ref()?),
    get_mut: |states| Some(states.effects.as_mut()?),
};

/// Effects go only from the server to a client.
pub(super) const fn carriage(sizes: &Sizes, capacity: usize) -> Carriage {
    Carriage {
        group: Group::Effect,
        cells: sizes.message_cells,
        outgoing: sizes.on_server(capacity),
        incoming: sizes.on_client(capacity),
    }
}
