//! One peer: joining and leaving, acknowledgements, congestion, and who gets room in a packet.
//!
//! A packet of a running match is a header, then the [`Lanes`], and then its body: inputs on the
//! way up, and entities on the way down. A body is never sent again, since the next packet has a
//! newer one. A lane's messages are.

mod client_end;
mod congestion;
mod downlink;
mod era;
mod fit;
mod lane;
mod lanes;
mod receipts;
mod reliable;
mod server_end;
mod stats;
#[cfg(test)]
mod tests;
mod uplink;

pub(crate) use client_end::ClientEnd;
pub use client_end::Status;
#[cfg(feature = "alloc")]
pub(crate) use congestion::OVERHEAD;
pub(crate) use congestion::SAFE_PACKET;
pub(crate) use downlink::{Delivery, Downlink, Position};
pub(crate) use era::Era;
pub(crate) use fit::{Bulk, HEADER_BYTES, check_fit, header_bytes, lane_bits, least_packet};
pub(crate) use lane::{ACK_COPIES, Inbound, Lane, Mailbox, Outbound, Room};
pub(crate) use lanes::{Farewell, LaneKind, Lanes};
pub(crate) use receipts::Receipts;
pub(crate) use reliable::{Carriage, Reliable};
pub(crate) use server_end::LONGEST_HOLD;
pub(crate) use server_end::{Offer, ServerEnd, Session, Standing};
pub(crate) use stats::Dropped;
pub use stats::{Drops, Traffic};
pub(crate) use uplink::Uplink;
