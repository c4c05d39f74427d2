use crate::connection::{Carriage, LaneKind};
use crate::schema::{Group, Sizes};

pub(super) static LANE: LaneKind = LaneKind {
    get: |states| Some(states.messages.as_ref()?),
    get_mut: |states| Some(states.messages.as_mut()?),
};

pub(super) const fn carriage(sizes: &Sizes, outgoing: usize, incoming: usize) -> Carriage {
    Carriage {
        group: Group::Message,
        cells: sizes.message_cells,
        outgoing,
        incoming,
    }
}
