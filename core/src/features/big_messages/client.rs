//! A client's big messages.

use super::Transfers;
use super::lane::LANE;
use super::memory::{BigMessages, BigRoom};
use super::outbox::BigOutbox;
use super::receiver::{Incoming, Progress};
use crate::Error;
use crate::client::hooks::ClientHooks;
use crate::client::{Client, ClientConfig};
use crate::features::messages::OutboxRoom;
use crate::schema::Sizes;
use crate::storage::{Storage, larger, smaller};
use crate::wire::Welcome;
use crate::world::{Draft, MessageHeader};

/// A message that was dropped at the join, of which the game has yet to hear.
pub(crate) struct TooLarge {
    record: u16,
    bytes: usize,
    limit: usize,
}

pub(crate) struct OnClient;

/// A server that closes sends all of its big messages at once, and they may come in any order.
const fn incoming(config: &ClientConfig) -> Incoming {
    Incoming {
        messages: larger(config.message_queue, Incoming::LEAST.messages),
        ranges: larger(
            smaller(config.message_memory / 2048, 4096),
            Incoming::LEAST.ranges,
        ),
        shares_memory: false,
    }
}

const fn room(sizes: &Sizes, config: &ClientConfig, count: usize) -> BigRoom {
    BigRoom::new(sizes, config.message_limit, config.message_memory, 1, count)
}

impl OnClient {
    pub const fn words(sizes: &Sizes, config: &ClientConfig) -> u64 {
        BigOutbox::size(&room(sizes, config, config.message_queue), OutboxRoom::NONE)
            + BigMessages::size(&room(sizes, config, incoming(config).messages))
            + Transfers::size(config.message_queue, incoming(config))
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &client.config;
        let outgoing = room(sizes, config, config.message_queue);
        let inbox = room(sizes, config, incoming(config).messages);
        client.world.features.big_messages =
            Some(BigOutbox::new(&outgoing, OutboxRoom::NONE, storage));
        client.inboxes.big_messages = Some(BigMessages::new(&inbox, storage));
        client.lanes.states.big_messages = Some(Transfers::new(
            config.message_queue,
            incoming(config),
            storage,
        ));
        client.lanes.add(&LANE);
    }

    /// Drops what was sent before the join and is past the server's limit.
    fn begin_session(&self, client: &mut Client, welcome: &Welcome) {
        let (Some(lane), Some(outbox)) = (
            &mut client.lanes.states.big_messages,
            &client.world.features.big_messages,
        ) else {
            return;
        };
        let limit = welcome.message_limit.bytes();
        lane.sender.restart(|header| {
            let bytes = outbox.memory.long_len(header.alias);
            if bytes > limit {
                client.features.big_messages = Some(TooLarge {
                    record: header.record,
                    bytes,
                    limit,
                });
            }
            (bytes <= limit).then_some(header)
        });
    }

    fn send(
        &self,
        client: &mut Client,
        header: MessageHeader,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        let sender = &mut client
            .lanes
            .states
            .big_messages
            .as_mut()
            .filter(|_| draft.kind.is_big())?
            .sender;
        let memory = &mut client.world.features.big_messages.as_mut()?.memory;
        let limit = client
            .connection
            .session()
            .map_or(usize::MAX, |session| session.message_limit.bytes());
        memory.keep_only(sender.serials());
        let packed = memory.pack(&client.world.layout, header, limit, draft);
        Some(packed.map(|header| header.is_some_and(|header| sender.push(header, memory))))
    }

    fn begin_frame(&self, client: &mut Client) {
        if let (Some(lane), Some(inbox)) = (
            &client.lanes.states.big_messages,
            &mut client.inboxes.big_messages,
        ) {
            inbox.keep_only(lane.receiver.serials());
        }
    }

    fn end_frame(&self, client: &mut Client) -> Result<(), Error> {
        let Some(TooLarge {
            record,
            bytes,
            limit,
        }) = client.features.big_messages.take()
        else {
            return Ok(());
        };
        let layout = &client.world.layout;
        let message = layout.name(&layout.records()[usize::from(record)]);
        Err(Error::MessageTooLarge {
            message,
            bytes,
            limit,
        })
    }
}

impl Client<'_> {
    /// How much has arrived of the big message that is coming in, if one is.
    pub fn progress(&self) -> Option<Progress> {
        self.connection.session()?;
        self.lanes
            .states
            .big_messages
            .as_ref()?
            .receiver
            .progress(&self.world.layout)
    }
}
