//! What the game says of each player's view. On a client none of this does anything, so one step serves both sides.

use super::players::Viewpoint;
use super::{Slot, World};
use crate::{Entity, Error, Player, Vec3};

impl World<'_> {
    /// Measures what is relevant to `player` from `focus`, as for a spectator's camera.
    /// With `None` it is measured from their body, as at first.
    /// On a client this does nothing.
    pub fn set_focus(&mut self, player: Player, focus: Option<Vec3>) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let point = <[f32; 3]>::from(focus.unwrap_or_default());
        Error::require(
            point.iter().all(|axis| axis.is_finite()),
            "the focus",
            "finite",
        )?;
        let row = self.player_row(player)?;
        let viewpoint = self.players.viewpoint_mut(row);
        *viewpoint = Viewpoint {
            focus: point,
            has_focus: focus.is_some().into(),
            follows: Entity::NONE,
            ..*viewpoint
        };
        Ok(())
    }

    /// Gives `player` another radius than the server's [`radius`](field@crate::ServerConfig::radius).
    /// On a client this does nothing.
    pub fn set_radius(&mut self, player: Player, radius: f32) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        Error::require(radius > 0.0, "the radius", "above zero")?;
        let row = self.player_row(player)?;
        self.players.viewpoint_mut(row).radius = radius;
        Ok(())
    }

    /// Measures what is relevant to `player` from an entity, as for a spectator who owns nothing. When that is gone
    /// they look on from where it was. [`set_focus`](Self::set_focus) ends it. On a client this does nothing.
    pub fn follow(&mut self, player: Player, entity: Entity) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let (row, at) = (self.player_row(player)?, self.slot_of(entity)?);
        if self.layout.position(self.kind_at(at)).is_none() {
            return Err(Error::NotAllowed {
                call: "follow",
                why: "on an entity with no position",
            });
        }
        let viewpoint = self.players.viewpoint_mut(row);
        *viewpoint = Viewpoint {
            has_focus: 0,
            follows: self.table.slots()[at].id,
            ..*viewpoint
        };
        Ok(())
    }

    /// Shows `player` an entity at any distance, such as a team-mate, or with false leaves it to the radius again.
    /// [`Game::relevance`](crate::Game::relevance) can still hide it. On a client this does nothing.
    pub fn reveal(
        &mut self,
        player: Player,
        entity: Entity,
        is_revealed: bool,
    ) -> Result<(), Error> {
        if !self.is_server() || !is_revealed && !self.contains(entity) {
            return Ok(());
        }
        let (row, id) = (
            self.player_row(player)?,
            self.table.slots()[self.slot_of(entity)?].id,
        );
        let list = self.players.revealed(row);
        let (place, new) = match (list.iter().position(|&other| other == id), is_revealed) {
            (Some(place), false) => (Some(place), Entity::NONE),
            (None, true) => (list.iter().position(|&other| !self.contains(other)), id),
            _ => return Ok(()),
        };
        let full = Error::Setting {
            name: "reveals",
            expected: "as many as are revealed to one player at once",
        };
        self.players.revealed_mut(row)[place.ok_or(full)?] = new;
        Ok(())
    }

    /// Gives `player` one radius for all kinds that are predicted [`WithInputs`](crate::Predict::WithInputs) or
    /// [within a radius](crate::Shape::predict_within), or with `None` each kind's own again. With zero they predict
    /// only their own of those. On a client this does nothing.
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
        self.players.viewpoint_mut(row).predict_within = radius.unwrap_or(f32::NAN);
        Ok(())
    }

    /// Has all who see an entity predict it, or none but its owner, or with `None` leaves that to its kind's radius.
    /// The kind must be predicted [`WithInputs`](crate::Predict::WithInputs) or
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
            slot.set(Slot::ALWAYS_PREDICTED, by_others == Some(true));
            slot.set(Slot::NEVER_PREDICTED, by_others == Some(false));
        });
        Ok(())
    }
}
