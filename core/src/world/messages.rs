//! Sending messages and raising effects.

use super::state::Phase;
use super::{Long, MessageHeader, Slot, World};
use crate::ids::Owner;
use crate::schema::{Group, Kind, write_row};
use crate::{AnyRecord, Entity, Error, Player};

/// Who gets a message.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum To {
    /// Every player in the match.
    All,
    /// One player.
    Player(Player),
    /// The entity's owner. If it has none, nobody.
    Owner(Entity),
}

impl World<'_> {
    /// Sends a message from the server: reliable, in order, and delivered when the client draws this
    /// tick. On a client it does nothing, so one step can serve both sides.
    ///
    /// In a step or a hook, no player's link can make it fail. One who cannot keep up falls behind alone, and past the
    /// [`backlog`](field@crate::ServerConfig::backlog) is disconnected. It is an error for one step or hook to send
    /// more than a whole [`message_queue`](field@crate::ServerConfig::message_queue). Between ticks, where an error
    /// undoes nothing, a message to one player also fails while they have no room for it, so the game can wait.
    ///
    /// A big message keeps its order only among big ones. It is an error if it is past the server's
    /// [`message_limit`](field@crate::ServerConfig::message_limit), or while those on their way to players who do keep
    /// up fill the [`message_memory`](field@crate::ServerConfig::message_memory).
    pub fn send<M: AnyRecord>(&mut self, to: To, message: &M) -> Result<(), Error> {
        let kind = *self.layout.find(&M::DECLARED, Group::Message)?;
        self.send_words(&kind, to, |row| write_row(message, row), &|mut put| {
            message.write_long_fields(&mut put)
        })
    }

    /// Raises an effect of `entity`, or of nothing in particular with [`Entity::NONE`].
    ///
    /// A client that predicts it reports it at once and only once, however often the tick is replayed,
    /// and reports it as cancelled if the corrected past lacks it. Other clients that see the entity
    /// report it when they draw this tick. An effect that finds no room is dropped and counted.
    pub fn effect<E: AnyRecord>(&mut self, entity: Entity, effect: &E) -> Result<(), Error> {
        let kind = *self.layout.find(&E::DECLARED, Group::Effect)?;
        self.effect_words(&kind, entity, |row| write_row(effect, row))
    }

    pub(crate) fn send_words(
        &mut self,
        kind: &Kind,
        to: To,
        fill: impl FnOnce(&mut [i32]),
        long: Long,
    ) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let player = match to {
            To::All => None,
            To::Player(player) => Some(player),
            To::Owner(entity) => match self.table.slots()[self.slot_of(entity)?].owner.player() {
                None => return Ok(()),
                owner => owner,
            },
        };
        let rows = match player {
            Some(player) => self.player_row(player).map(|row| row..row + 1)?,
            None => 0..self.players.rows.len(),
        };
        let full = |player| Error::QueueFull {
            message: self.layout.name(kind),
            player,
        };
        let mut limit = usize::MAX;
        if player.is_some() && self.phase == Phase::Idle {
            let recipient = &mut self.players.rows[rows.start];
            if *recipient.room_for(kind) == 0 {
                return Err(full(player));
            }
            limit = recipient.message_limit as usize;
        }
        let header = MessageHeader {
            player: player.map_or(Owner::NOBODY, Owner::of),
            ..self.header(kind)
        };
        let is_queued = if kind.is_big() {
            let packed = self
                .big_outbox
                .pack(&self.layout, header, limit, fill, long)?;
            packed.is_some_and(|header| self.outbox.push(header).is_some())
        } else {
            self.outbox.push_words(&self.layout, header, fill)?
        };
        if !is_queued {
            return Err(full(None));
        }
        let rooms = self.players.rows[rows]
            .iter_mut()
            .map(|row| row.room_for(kind));
        rooms.for_each(|room| *room = room.saturating_sub(1));
        Ok(())
    }

    pub(crate) fn effect_words(
        &mut self,
        kind: &Kind,
        entity: Entity,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        if !self.is_server() && !matches!(self.phase, Phase::Step | Phase::Trial) {
            return Err(Error::NotAllowed {
                call: "effect",
                why: "on a client outside a step",
            });
        }
        let mut header = self.header(kind);
        if !entity.is_none() {
            // An entity that was just despawned may still explode.
            let found = self.find(entity).map(|slot| self.table.slots()[slot]);
            let slot = found
                .or_else(|| self.table.saved(entity))
                .ok_or(Error::StaleEntity(entity))?;
            if !self.is_server() && slot.has(Slot::STAND_IN) {
                return Ok(());
            }
            // However many effects nobody sees, they leave room for those that someone does.
            let is_unseen =
                self.is_server() && !slot.has(Slot::FRESH) && self.is_seen[slot.id.slot()] == 0;
            if is_unseen && 2 * self.effects.len() >= self.effects.capacity() {
                self.dropped_effects += 1;
                return Ok(());
            }
            header.entity = slot.id;
            header.player = slot.owner;
            header.alias = slot.identity(slot.spawner).to_bits();
            header.spawner = slot.spawner;
        }
        self.dropped_effects += u64::from(!self.effects.push_words(&self.layout, header, fill)?);
        Ok(())
    }

    /// What happens between ticks is first seen with the next one.
    fn header(&self, kind: &Kind) -> MessageHeader {
        MessageHeader {
            tick: self.tick + i64::from(self.phase == Phase::Idle),
            record: kind.number() as u16,
            ..MessageHeader::default()
        }
    }
}
