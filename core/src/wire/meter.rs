//! Where the codecs say what each thing costs. Only a recorded connection has anything that
//! listens.

use crate::observer::Observed;
use crate::schema::Kind;
use crate::time::Micros;

/// Counts what one connection costs and suffers. A `bit` is a place in the packet at hand.
pub(crate) trait Tally: core::any::Any + Send + Sync {
    /// Begins a block of that kind at `bit`.
    fn begin_block(&mut self, kind: &Kind, bit: usize);

    /// Charges a cell for all up to `bit`.
    fn cell(&mut self, kind: &Kind, at: usize, bit: usize);

    /// Charges the kind itself for all up to `bit`, which announces the values of so many entities.
    fn operation(&mut self, kind: &Kind, entities: usize, bit: usize);

    /// Counts the blocks since the last call, if they `are_kept`.
    fn settle(&mut self, are_kept: bool);

    /// Counts a message or an effect, or a piece of one.
    fn message(&mut self, record: u16, bits: usize);

    fn round_trip(&mut self, time: Micros);

    fn begin_session(&mut self);

    /// Notes a sound packet from the peer.
    fn heard(&mut self, now: Micros);
}

/// Passes each call on to a [`Tally`], if there is one.
pub(crate) type Meter = Observed<dyn Tally>;

macro_rules! pass_on {
    ($($call:ident($($argument:ident: $type:ty),*);)+) => {
        impl Meter {$(
            #[inline(always)]
            pub fn $call(&mut self, $($argument: $type),*) {
                if let Some(tally) = self.get() {
                    tally.$call($($argument),*);
                }
            }
        )+}
    };
}

pass_on! {
    begin_block(kind: &Kind, bit: usize);
    cell(kind: &Kind, at: usize, bit: usize);
    operation(kind: &Kind, entities: usize, bit: usize);
    settle(are_kept: bool);
    message(record: u16, bits: usize);
    round_trip(time: Micros);
    begin_session();
    heard(now: Micros);
}
