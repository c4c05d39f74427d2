//! The last messages of a side that closes. It hears no more acknowledgements, so it sends them all at once.

use super::{Channel, Transfers};
use crate::checkpoint::kept;

/// So often, against loss. At 5% of that, one 200 KB message in 400 then fails to arrive.
const COPIES: u8 = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Flush {
    /// How many copies have been begun.
    copies: u8,
}

/// What a side that closes sends next.
pub(crate) enum Farewell {
    /// A goodbye goes first too, since the messages may fill the path's queue.
    Goodbye(Ends),
    Messages,
    /// Only the last goodbyes are left.
    Done,
}

impl Flush {
    pub fn next(&mut self, channel: &mut Channel, transfers: &mut Transfers) -> Farewell {
        let Some(ends) = Ends::of(channel, transfers) else {
            return Farewell::Done;
        };
        let is_first = self.copies == 0;
        if is_first || !channel.has_due() && !transfers.sender.has_due() {
            if self.copies == COPIES {
                return Farewell::Done;
            }
            self.copies += 1;
            channel.resend_all();
            transfers.sender.resend_all();
        }
        if is_first {
            Farewell::Goodbye(ends)
        } else {
            Farewell::Messages
        }
    }
}

/// Where a side's messages end. Its goodbye says so, since that may overtake them.
#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Ends {
    /// The number after that of the last message.
    pub messages: u16,
    /// The low bits of the place after the last big one.
    pub big: u32,
}

impl Ends {
    /// None if the peer has acknowledged everything.
    pub fn of(channel: &Channel, transfers: &Transfers) -> Option<Self> {
        let ends = Self {
            messages: channel.messages.sender.end(),
            big: transfers.sender.end(),
        };
        (channel.messages.sender.queue.len() > 0 || transfers.sender.backlog() > 0).then_some(ends)
    }

    /// Whether all before them has come.
    pub fn are_reached(self, channel: &Channel, transfers: &Transfers) -> bool {
        channel.messages.receiver.has_all_before(self.messages)
            && transfers.receiver.has_all_before(self.big)
    }
}

kept! {
    struct Flush { copies }
    struct Ends { messages, big }
}
