//! The whole client between two frames.

use crate::bits::{Reader, Writer};
use crate::checkpoint::Kept;
use crate::client::Client;
use crate::error::RecordingError;

macro_rules! parts {
    ($($part:ident),+; $($left_out:ident),+) => {
        impl Client<'_> {
            pub(super) fn save(&self, out: &mut Writer) {
                let Self { $($part,)+ $($left_out: _,)+ config } = self;
                crate::recording::write_smoothing(out, config.smoothing);
                $($part.save(out);)+
            }

            pub(super) fn load(&mut self, from: &mut Reader) -> Result<(), RecordingError> {
                let mut load = || {
                    self.config.smoothing = crate::recording::read_smoothing(from)?;
                    $(self.$part.load(from)?;)+
                    from.finish()
                };
                load().ok_or(RecordingError::Malformed)
            }
        }
    };
}

parts!(
    connection, clock, uplink, channel, transfers, big_inbox, replica, world, prediction, presentation, news,
    has_new_input, owes_hiding, message_packets, farewell, delivered, reported, stats;
    timeline, stage, ticks_due, unsent, meter, journal
);
