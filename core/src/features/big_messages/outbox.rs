//! Big messages that the game has sent, and that no lane has yet.

use super::memory::{BigMessages, BigRoom};
use crate::Error;
use crate::features::messages::{Outbox, OutboxRoom, Posting};
use crate::storage::stored;
use crate::world::{Draft, MessageHeader, World, WorldHooks};

stored! {
    pub(crate) struct BigOutbox(room: &BigRoom, waiting: OutboxRoom) {
        parts {
            /// Their fields, until every recipient has acknowledged them.
            pub memory: BigMessages(room),
            /// On the server, their headers.
            pub waiting: Outbox(0, waiting),
        }
    }
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn send(
        &self,
        world: &mut World,
        header: MessageHeader,
        draft: Draft,
    ) -> Option<Result<(), Error>> {
        let outbox = world
            .features
            .big_messages
            .as_mut()
            .filter(|_| draft.kind.is_big())?;
        let BigOutbox { memory, waiting } = outbox;
        let layout = &world.layout;
        let posting = Posting {
            layout,
            header,
            needs_credit: world.work.is_idle() && !draft.is_shared,
            teams: world.features.teams.as_ref(),
        };
        Some(waiting.send(posting, |queue, limit| {
            let packed = memory.pack(layout, header, limit, draft)?;
            Ok(packed.is_some_and(|header| queue.push(header).is_some()))
        }))
    }

    fn abort(&self, world: &mut World) {
        if let Some(outbox) = &mut world.features.big_messages {
            outbox.waiting.queue.truncate(0);
        }
    }
}
