//! Kinds of which the server decides, for each entity and player, whether it is predicted or only
//! watched. [`predict_within`](crate::Shape::predict_within) turns this on, and so does
//! `Predict::WithInputs`.

use crate::bit_rows::BitRows;
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::wanted::{LINGER, Sphere};
use crate::server::{Server, ServerConfig};
use crate::storage::Storage;
use crate::world::{Slot, Undoable, World, WorldHooks};
use crate::{Entity, Error, Player};

/// In a server's slot: every client predicts it, or none but its owner's, whatever the distance.
const ALWAYS_PREDICTED: u8 = Slot::SPARE[0];
const NEVER_PREDICTED: u8 = Slot::SPARE[1];

pub(crate) struct Predictors<'a> {
    /// For each player and slot, whether they predict its entity.
    pub predicting: BitRows<'a>,
    /// Each player's radius in place of every kind's, unless it is NaN.
    pub radii: Undoable<'a, f32>,
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        BitRows::size(config.players, sizes.table.slots) + Undoable::<f32>::size(config.players)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let players = server.config.players;
        server.world.features.nearby_prediction = Some(Predictors {
            predicting: BitRows::new(players, sizes.table.slots, storage),
            radii: Undoable::new(players, storage),
        });
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn weighed(&self, Server { world, wanted, .. }: &mut Server, player: Player) {
        for &at in &wanted.listed[..wanted.len] {
            if !world.kind_at(at).is_switchable() {
                continue;
            }
            let is_predicted = should_predict(world, wanted.view, player, at);
            let Some(Predictors { predicting, .. }) = &mut world.features.nearby_prediction else {
                return;
            };
            if is_predicted {
                predicting.set(player.index(), at.get()..at.get() + 1);
            } else {
                predicting.clear(player.index(), at.get());
            }
        }
    }
}

fn should_predict(world: &World, view: Sphere, player: Player, at: TableSlot) -> bool {
    let Some(Predictors { predicting, radii }) = &world.features.nearby_prediction else {
        return false;
    };
    let slot = &world.table.slots()[at];
    let own_radius = radii[player.index()];
    let within = if own_radius.is_nan() {
        world.layout.predict_within[usize::from(slot.kind)]
    } else {
        own_radius
    };
    let radius = if predicting.get(player.index(), at.get()) {
        within * LINGER
    } else {
        within
    };
    let is_near = || radius > 0.0 && Sphere { radius, ..view }.holds(world, at);
    slot.owner == Owner::of(player)
        || slot.has(ALWAYS_PREDICTED)
        || !slot.has(NEVER_PREDICTED) && is_near()
}

struct InWorld;

impl WorldHooks for InWorld {
    fn join(&self, world: &mut World, row: usize) {
        if let Some(predictors) = &mut world.features.nearby_prediction {
            predictors.radii.edit()[row] = f32::NAN;
            predictors.radii.commit();
        }
    }

    fn commit(&self, world: &mut World) {
        if let Some(predictors) = &mut world.features.nearby_prediction {
            predictors.radii.commit();
        }
    }

    fn abort(&self, world: &mut World) {
        if let Some(predictors) = &mut world.features.nearby_prediction {
            predictors.radii.abort();
        }
    }

    fn predicting<'w>(&self, world: &'w World) -> Option<&'w BitRows<'w>> {
        Some(&world.features.nearby_prediction.as_ref()?.predicting)
    }
}

impl World<'_> {
    /// Gives `player` one radius for all kinds that are predicted
    /// [`WithInputs`](crate::Predict::WithInputs) or [within a
    /// radius](crate::Shape::predict_within), or with `None` each kind's own again. With zero they
    /// predict only their own of those. On a client this does nothing.
    pub fn set_predict_within(&mut self, player: Player, radius: Option<f32>) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        Error::require(
            radius.is_none_or(|radius| radius >= 0.0),
            "the radius",
            "zero or more",
        )?;
        let row = self.player_row(player)?;
        if let Some(predictors) = &mut self.features.nearby_prediction {
            predictors.radii.edit()[row] = radius.unwrap_or(f32::NAN);
        }
        Ok(())
    }

    /// Has all who see an entity predict it, or none but its owner, or with `None` leaves that to
    /// its kind's radius. The kind must be predicted [`WithInputs`](crate::Predict::WithInputs) or
    /// [within a radius](crate::Shape::predict_within). On a client this does nothing.
    pub fn set_predicted(&mut self, entity: Entity, by_others: Option<bool>) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let at = self.slot_of(entity)?;
        if !self.kind_at(at).is_switchable() {
            return Err(Error::NotAllowed {
                call: "set_predicted",
                why: "unless the kind has predict_within or is predicted with_inputs",
            });
        }
        self.table.edit_slot(at, |slot| {
            slot.set(ALWAYS_PREDICTED, by_others == Some(true));
            slot.set(NEVER_PREDICTED, by_others == Some(false));
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_entity_is_predicted_within_the_radius_unless_the_game_says_otherwise() {
        let mut pair = Pair::new(
            &BARE.entities(&[Body::SHAPE.predict(Predict::Everyone).predict_within(10.0)]),
        );
        let [near, far, chosen] = [5.0, 50.0, 50.0].map(|x| pair.world().spawn(&body(x)).unwrap());
        pair.world().set_predicted(chosen, Some(true)).unwrap();
        pair.run(10, &mut idle);
        let roles = [near, far, chosen].map(|entity| pair.client.world().role(entity).unwrap());
        assert_eq!(roles, [Role::Predicted, Role::Remote, Role::Predicted]);
    }
}
