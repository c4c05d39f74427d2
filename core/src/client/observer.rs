//! What a client tells its observer, such as a recording.

use super::{Client, Draw};
use crate::time::Micros;
use crate::wire::Status;
use crate::world::MessageHeader;
use crate::{Entity, Player};

/// Each is told just after it has happened, but for `Receive`, `KeepWaiting` and `Update`. Times
/// are the engine's.
#[derive(Clone, Copy)]

pub(crate) enum Happening<'h> {
    Receive(Micros, &'h [u8]),
    /// The packet is empty if there was none.
    Polled(&'h [u8]),
    Input,
    Sent(MessageHeader),
    KindDraw(usize, Draw),
    EntityDraw(Entity, Option<Draw>),
    ShowPrediction(bool),
    Smoothing,
    Close,
    Reconnect,
    KeepWaiting(Micros),
    Update(Micros),
    Session(Player),
    /// A packet of a snapshot that `follows` the newest before it by so many.
    Snapshot {
        follows: i64,
        status: Option<Status>,
    },
    Frame,
}

pub(crate) trait ClientObserver: core::any::Any + Send + Sync {
    fn hear(&mut self, client: &mut Client, happening: Happening);
}
