use crate::log::log;
use crate::reflect::{Item, Listed, Statistic, statistics};

statistics! {
    /// Packets that were dropped, by cause.
    #[derive(Eq)]
    Drops {
        /// Not a valid packet.
        malformed: u64,
        /// From another connection, such as an earlier one.
        foreign: u64,
        /// A repeat, or too late to be of use.
        stale: u64,
        /// A request to join that was turned away.
        refused: u64,
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Dropped {
    Malformed,
    Foreign,
    Stale,
    Refused,
}

impl Drops {
    pub(crate) fn count(&mut self, cause: Dropped) {
        log!(debug, "dropped a packet: {:?}", cause);
        *match cause {
            Dropped::Malformed => &mut self.malformed,
            Dropped::Foreign => &mut self.foreign,
            Dropped::Stale => &mut self.stale,
            Dropped::Refused => &mut self.refused,
        } += 1;
    }
}

statistics! {
    /// Packets and their bytes, in one direction.
    #[derive(Eq)]
    Traffic {
        /// How many packets.
        packets: u64,
        /// Their bytes, without UDP or encryption headers.
        bytes: u64,
    }
}

impl Traffic {
    pub(crate) fn count(&mut self, bytes: usize) {
        self.packets += 1;
        self.bytes += bytes as u64;
    }
}

/// As `malformed_drops`.
impl Statistic for Drops {
    fn show(&self, name: &'static str, _: &'static str, visit: &mut dyn FnMut(Item)) {
        self.list(&mut |item| {
            visit(Item {
                name: &[item.name[0], name],
                ..item
            })
        });
    }
}

/// As `sent_bytes`.
impl Statistic for Traffic {
    fn show(&self, name: &'static str, doc: &'static str, visit: &mut dyn FnMut(Item)) {
        self.list(&mut |item| {
            visit(Item {
                name: &[name, item.name[0]],
                doc,
                ..item
            })
        });
    }
}
