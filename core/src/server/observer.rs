//! What a server tells its observer, such as a recording.

use super::Server;
use crate::time::Micros;

#[derive(Clone, Copy)]

pub(crate) enum Happening {
    /// An update begins at that time. What the caller has changed is not yet committed.
    Update(Micros),
    /// One of the game's hooks is about to run.
    Hook,
    BeforeStep,
    AfterStep,
    /// The world's messages are about to go to the seats.
    Delivery,
    Closed,
}

pub(crate) trait ServerObserver: core::any::Any + Send + Sync {
    fn hear(&mut self, server: &mut Server, happening: Happening);
}
