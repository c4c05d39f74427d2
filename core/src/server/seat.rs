//! One player's connection.

use super::encoder::Encoder;
use super::inputs::Inputs;
use super::view::View;
use crate::schema::{Layout, Sizes};
use crate::storage::{Storage, stored};
use crate::time::{Micros, Rtt};
use crate::wire::{Channel, Control, GOODBYES, Hello, Tag, Terms, Traffic};
use crate::{Disconnect, Peer};

/// What a server has counted for one player.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct PlayerStats {
    /// The smoothed time from a snapshot to its acknowledgement: the round trip plus up to a tick.
    pub ack_delay: Option<Micros>,
    /// To the player.
    pub sent: Traffic,
    /// From the player.
    pub received: Traffic,
    /// Ticks that were stepped with held values, because their input had not come.
    pub missed_inputs: u64,
    /// Inputs that came too far ahead of their tick to be kept.
    pub early_inputs: u64,
    /// Button presses that the step has seen.
    pub presses: u64,
    /// How many entities the player sees.
    pub visible: usize,
    /// Times that a relevant entity was left out because the view was full.
    pub view_overflows: u64,
    /// Times that an entity's update waited because of the budget.
    pub deferred_updates: u64,
}

/// An answer to a hello. It becomes a session when an input with its tag comes back,
/// so an old hello that turns up late disturbs nothing.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub hello: Hello,
    pub tag: Tag,
    pub arrived: Micros,
    pub is_sent: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Session {
    pub tag: Tag,
    pub terms: Terms,
}

stored! {
    /// Room for one player's connection. Give [`Server::new_in`](crate::Server::new_in) default ones.
    pub struct Seat(sizes: &Sizes, history: usize, tick_rate: u32, message_queue: usize) {
        parts {
            pub(super) inputs: Inputs(sizes, tick_rate),
            pub(super) view: View(sizes),
            pub(super) encoder: Encoder(sizes, history),
            pub(super) channel: Channel(sizes, message_queue),
        }
        values {
            pub(super) peer: Option<Peer> = None,
            pub(super) offer: Option<Offer> = None,
            pub(super) session: Option<Session> = None,
            /// Its peer was kicked, and cannot keep the seat by asking again: a transport must see it go.
            pub(super) is_barred: bool = false,
            /// Its transport says when the player is gone, so a session that ends does not mean that.
            pub(super) is_kept: bool = false,
            /// A kept player has no session, and is still in the game.
            pub(super) is_away: bool = false,
            /// The game has yet to hear of this session.
            pub(super) is_joining: bool = false,
            /// Why the player that the game knows in this seat is gone.
            pub(super) leaving: Option<Disconnect> = None,
            /// A goodbye, and how many more times to send it.
            pub(super) goodbye: Option<(Control, u8)> = None,
            pub(super) last_heard: Micros = 0,
            /// The oldest unacknowledged note, and since when it has been that.
            pub(super) waiting: (u16, Micros) = (0, 0),
            pub(super) ack_delay: Rtt = Rtt::new(),
            pub(super) counted: PlayerStats = PlayerStats::default(),
        }
    }
}

impl Default for Seat<'_> {
    fn default() -> Self {
        Self::new(&Sizes::NONE, 0, 0, 0, &mut Storage::block(&mut []))
    }
}

impl Seat<'_> {
    /// Turns the offer into the session, in place of any other.
    pub(super) fn accept(&mut self, offer: Offer, terms: Terms, layout: &Layout) {
        self.lose(Disconnect::Replaced);
        self.session = Some(Session { tag: offer.tag, terms });
        (self.is_joining, self.goodbye) = (!core::mem::take(&mut self.is_away), None);
        (self.ack_delay, self.counted) = (Rtt::new(), PlayerStats::default());
        self.inputs.reset(layout);
        self.view.reset(terms.view.into());
        self.encoder.reset();
        self.channel.reset();
    }

    /// Ends the session. A kept player stays in the game, for the next one to take over.
    pub(super) fn lose(&mut self, reason: Disconnect) {
        let stays = self.is_kept && (self.is_playing() || self.is_away);
        self.end(reason);
        if stays {
            (self.leaving, self.is_away) = (None, true);
        }
    }

    /// Ends the session, and the player leaves.
    pub(super) fn end(&mut self, reason: Disconnect) {
        self.offer = None;
        if core::mem::take(&mut self.is_away) {
            self.leaving = Some(reason);
        }
        let Some(Session { tag, .. }) = self.session.take() else { return };
        if core::mem::take(&mut self.is_joining) {
            self.channel.reset();
        } else {
            self.leaving = Some(reason);
        }
        self.goodbye = (reason != Disconnect::Left).then_some((Control::Goodbye { tag, reason }, GOODBYES));
    }

    /// Whether there is a session that the game knows of.
    pub(super) fn is_playing(&self) -> bool {
        self.session.is_some() && !self.is_joining
    }

    pub(super) fn is_unused(&self) -> bool {
        self.offer.is_none()
            && self.session.is_none()
            && self.leaving.is_none()
            && self.goodbye.is_none()
            && !self.is_away
    }

    pub(super) fn stats(&self) -> PlayerStats {
        PlayerStats {
            ack_delay: self.ack_delay.smoothed(),
            missed_inputs: self.inputs.missed,
            early_inputs: self.inputs.too_early,
            presses: self.inputs.presses,
            visible: self.view.visible,
            view_overflows: self.view.overflows,
            deferred_updates: self.encoder.deferred,
            ..self.counted
        }
    }
}
