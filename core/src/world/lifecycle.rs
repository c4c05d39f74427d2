//! Spawning, despawning, teleporting and handing over.

use super::{Everything, Phase, Role, Slot, World};
use crate::ids::Owner;
use crate::schema::{Group, Kind, Schema, TELEPORTS};
use crate::{AnyRecord, Entity, Error, Player};

/// For whom an entity is spawned.
#[derive(Clone, Copy)]
pub(crate) enum Spawn {
    Shared(Option<Player>),
    Local,
}

impl World<'_> {
    /// Spawns an entity that nobody owns. Only the server can.
    pub fn spawn<T: AnyRecord>(&mut self, value: &T) -> Result<Entity, Error> {
        self.spawn_record(Spawn::Shared(None), value)
    }

    /// Spawns an entity that `owner` owns.
    ///
    /// In that player's own step it is predicted: it appears at once, and is later matched with the
    /// one that the server spawned in the same tick. Its handle keeps working through that. In the
    /// step of another client, which predicts them [`WithInputs`](crate::Predict::WithInputs), it
    /// lasts until the step ends.
    pub fn spawn_for<T: AnyRecord>(&mut self, owner: Player, value: &T) -> Result<Entity, Error> {
        self.spawn_record(Spawn::Shared(Some(owner)), value)
    }

    /// Spawns an entity on this client alone. It is stepped, but never sent and never rolled back.
    pub fn spawn_local<T: AnyRecord>(&mut self, value: &T) -> Result<Entity, Error> {
        self.spawn_record(Spawn::Local, value)
    }

    /// Removes an entity. On a client this is a prediction, and is undone if the server disagrees.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        let slot = self.slot_of(entity)?;
        self.require_writable(slot)?;
        let kind = *self.kind_at(slot);
        if kind.is(Group::Singleton) {
            return Err(Error::NotAllowed {
                call: "despawn",
                why: "on a singleton",
            });
        }
        self.tell(|hooks, world| hooks.despawn(world, slot));
        let is_dying = self.is_server() || self.work.phase == Phase::Step;
        self.table.remove(&kind, kind.table.index(slot), is_dying);
        Ok(())
    }

    /// Says that the entity jumped in this tick, so that nobody blends, smooths or rewinds across.
    pub fn teleport(&mut self, entity: Entity) -> Result<(), Error> {
        let slot = self.slot_of(entity)?;
        self.require_writable(slot)?;
        let pool = self.kind_at(slot).table;
        let count = &mut self.table.words_mut()[pool.word(TELEPORTS, pool.index(slot))];
        *count = count.wrapping_add(1) & 0xff;
        Ok(())
    }

    /// Gives the entity to another player, or to nobody. Only the server can.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<Player>) -> Result<(), Error> {
        if !self.is_server() {
            return Err(Error::NotAllowed {
                call: "set_owner",
                why: "on a client",
            });
        }
        let slot = self.slot_of(entity)?;
        let owner = self.checked_owner(owner)?;
        self.table.edit_slot(slot, |slot| slot.owner = owner);
        Ok(())
    }

    /// Despawns what a player who has left still owns. A singleton stays, with no owner, and so
    /// does an entity that outlives its owner.
    pub(crate) fn despawn_owned(&mut self, player: Player) {
        for number in 0..self.layout.kinds().len() {
            let kind = &{ self.layout.kinds()[number] };
            for index in self.table.used(kind) {
                let at = kind.table.slot(index);
                let slot = self.table.slots()[at];
                if slot.is_alive() && slot.owner == Owner::of(player) {
                    if kind.is(Group::Singleton) || kind.outlives_owner() {
                        self.table.edit_slot(at, |slot| slot.owner = Owner::NOBODY);
                    } else {
                        self.tell(|hooks, world| hooks.despawn(world, at));
                        self.table.remove(kind, index, true);
                    }
                }
                // The seat's next player did not predict it.
                if slot.spawner == Owner::of(player) {
                    self.table.edit_slot(at, |slot| {
                        slot.key = Entity::NONE;
                        slot.spawner = Owner::NOBODY;
                    });
                }
            }
        }
        self.forget_absent_players();
        // Only finite poses were written.
        _ = self.commit::<Everything>();
    }

    /// Has each of the server's fields that names a player who is not in the match name none.
    pub(crate) fn forget_absent_players(&mut self) {
        for kind in self.layout.kinds().iter().filter(|kind| kind.has_players()) {
            for (at, cell) in self
                .layout
                .cells(kind)
                .iter()
                .enumerate()
                .filter(|(_, cell)| cell.is_player())
            {
                for place in kind.table.column(at, &self.table.used(kind)) {
                    let word = self.players.if_present(self.table.words()[place]);
                    self.table.set_count(cell, place, word);
                }
            }
        }
    }

    fn spawn_record<T: AnyRecord>(&mut self, how: Spawn, value: &T) -> Result<Entity, Error> {
        let kind = *self.layout.find::<T>(Group::Entity)?;
        self.require_finite(&kind, value)?;
        let index = self.spawn_blank(&kind, how)?;
        self.store(&kind, index, value);
        Ok(self.table.slots()[kind.table.slot(index)].id)
    }

    /// Spawns an entity with initial values, and returns its index within the kind.
    pub(crate) fn spawn_blank(&mut self, kind: &Kind, how: Spawn) -> Result<usize, Error> {
        let (index, mut slot) = match how {
            Spawn::Shared(owner) => self.shared_slot(kind, owner)?,
            Spawn::Local if self.is_server() || self.is_replay() => {
                return Err(Error::NotAllowed {
                    call: "spawn_local",
                    why: "on the server or in a replay",
                });
            }
            Spawn::Local => self.local_slot(kind, Owner::NOBODY)?,
        };
        slot.born = self.tick_of_news().0 as u32;
        slot.set(Slot::ALIVE | Slot::FRESH, true);
        slot.set(
            Slot::BORN,
            !self.is_server() && self.work.phase == Phase::Step,
        );
        slot.set(Slot::NEWBORN, self.visits.depth > 0);
        if !self.is_server() {
            slot.set(
                Slot::RESERVED,
                self.table.slots()[kind.table.slot(index)].has(Slot::RESERVED),
            );
        }
        self.table.place(kind, index, slot);
        for (at, cell) in self.layout.cells(kind).iter().enumerate() {
            self.table.words_mut()[kind.table.word(at, index)] = cell.word(cell.initial());
        }
        Ok(index)
    }

    /// The index and the slot for a spawn of the server's.
    pub(crate) fn authoritative_slot(
        &mut self,
        kind: &Kind,
        player: Option<Player>,
    ) -> Result<(usize, Slot), Error> {
        let owner = self.checked_owner(player)?;
        let index = self
            .table
            .take_free_index(kind)
            .ok_or_else(|| self.table_full(kind, kind.table.len()))?;
        let at = kind.table.slot(index);
        let id = self.table.slots()[at].id.successor(at);
        Ok((
            index,
            Slot::new(id, Entity::NONE, owner, kind, Role::Authority),
        ))
    }

    fn shared_slot(&mut self, kind: &Kind, player: Option<Player>) -> Result<(usize, Slot), Error> {
        if let Some(placed) =
            player.and_then(|owner| self.offer(|hooks, world| hooks.spawn(world, kind, owner)))
        {
            return placed;
        }
        if self.is_server() {
            return self.authoritative_slot(kind, player);
        }
        if player.map(Owner::of) == Some(self.me) && kind.is_predicted_by(self.me, self.me) {
            // The settings give this client no places for spawns.
            return Err(self.table_full(kind, 0));
        }
        Err(Error::NotPredicted {
            kind: self.layout.name(kind),
        })
    }

    /// The index and the slot for an entity that exists on this client alone.
    pub(crate) fn local_slot(&mut self, kind: &Kind, owner: Owner) -> Result<(usize, Slot), Error> {
        self.local_serial = self.local_serial.wrapping_add(1);
        let id = Entity::local(self.local_serial);
        Ok((
            self.own_index(kind)?,
            Slot::new(id, Entity::NONE, owner, kind, Role::Local),
        ))
    }

    /// A place among those that a client keeps for itself. One whose entity is still on the screen
    /// comes last.
    pub(crate) fn own_index(&self, kind: &Kind) -> Result<usize, Error> {
        let own = kind.scope.len()..kind.table.len();
        let without = |flags| {
            own.clone()
                .find(|&index| !self.table.slots()[kind.table.slot(index)].has(flags))
        };
        let index =
            without(Slot::ALIVE | Slot::RESERVED | Slot::DYING).or_else(|| without(Slot::ALIVE));
        index.ok_or_else(|| self.table_full(kind, own.len()))
    }

    fn checked_owner(&self, player: Option<Player>) -> Result<Owner, Error> {
        player.map_or(Ok(Owner::NOBODY), |player| {
            self.player_row(player).map(|_| Owner::of(player))
        })
    }

    fn table_full(&self, kind: &Kind, capacity: usize) -> Error {
        Error::TableFull {
            kind: self.layout.name(kind),
            capacity,
        }
    }

    /// Gives the singletons the defaults of their fields.
    pub(crate) fn give_defaults(&mut self, schema: &Schema) -> Result<(), Error> {
        let kinds = self.layout.kinds().iter().zip(schema.parts());
        for (kind, part) in kinds.filter(|(kind, _)| kind.is(Group::Singleton)) {
            part.defaults(&mut |at, word| self.table.words_mut()[kind.table.word(at, 0)] = word);
        }
        self.commit::<Everything>()
    }

    /// The server's singletons exist from the start.
    pub(crate) fn spawn_singletons(&mut self) -> Result<(), Error> {
        for number in 0..self.layout.kinds().len() {
            let kind = self.layout.kinds()[number];
            if kind.is(Group::Singleton) {
                self.spawn_blank(&kind, Spawn::Shared(None))?;
            }
        }
        self.commit::<Everything>()
    }
}
