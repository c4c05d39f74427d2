//! The whole client between two frames.

use crate::bits::{Reader, Writer};
use crate::checkpoint::Kept;
use crate::client::Client;
use crate::error::RecordingError;

const RELEASE: &[u8] = env!("CARGO_PKG_VERSION").as_bytes();

macro_rules! parts {
    ($($part:ident),+; $($left_out:ident),+) => {
        impl Client<'_> {
            pub(super) fn save(&self, out: &mut Writer) {
                let Self { $($part,)+ $($left_out: _,)+ config } = self;
                out.counted_bytes(RELEASE);
                crate::recording::write_smoothing(out, config.smoothing);
                $($part.save(out);)+
            }

            pub(super) fn load(&mut self, from: &mut Reader) -> Result<(), RecordingError> {
                if from.counted_bytes() != Some(RELEASE) {
                    return Err(RecordingError::OtherRelease);
                }
                let mut load = || {
                    self.config.smoothing = crate::recording::read_smoothing(from)?;
                    $(self.$part.load(from)?;)+
                    from.finish()
                };
                load().ok_or(RecordingError::OtherRelease)
            }
        }
    };
}

parts!(
    connection, clock, uplink, channel, transfers, big_inbox, replica, world, prediction, presentation, news,
    has_new_input, owes_hiding, message_packets, delivered, reported, stats;
    stage, ticks_due, unsent, meter, journal
);
