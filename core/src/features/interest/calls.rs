//! What the game says of each player's view. On a client none of this does anything, so one step
//! serves both sides.

use super::viewpoints::Viewpoint;
use crate::world::World;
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
        self.change_viewpoint(row, |old| Viewpoint {
            focus: point,
            has_focus: focus.is_some().into(),
            follows: Entity::NONE,
            ..old
        });
        Ok(())
    }

    /// Gives `player` another radius than the server's
    /// [`radius`](field@crate::ServerConfig::radius). On a client this does nothing.
    pub fn set_radius(&mut self, player: Player, radius: f32) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        Error::require(radius > 0.0, "the radius", "above zero")?;
        let row = self.player_row(player)?;
        self.change_viewpoint(row, |old| Viewpoint { radius, ..old });
        Ok(())
    }

    /// Measures what is relevant to `player` from an entity, as for a spectator who owns nothing.
    /// When that is gone they look on from where it was. [`set_focus`](Self::set_focus) ends it. On
    /// a client this does nothing.
    pub fn follow(&mut self, player: Player, entity: Entity) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let row = self.player_row(player)?;
        let at = self.slot_of(entity)?;
        if self.layout.position(self.kind_at(at)).is_none() {
            return Err(Error::NotAllowed {
                call: "follow",
                why: "on an entity with no position",
            });
        }
        let follows = self.table.slots()[at].id;
        self.change_viewpoint(row, |old| Viewpoint {
            has_focus: 0,
            follows,
            ..old
        });
        Ok(())
    }

    /// Shows `player` an entity at any distance, such as a team-mate, or with false leaves it to
    /// the radius again. [`Game::relevance`](crate::Game::relevance) can still hide it. On a client
    /// this does nothing.
    pub fn reveal(
        &mut self,
        player: Player,
        entity: Entity,
        is_revealed: bool,
    ) -> Result<(), Error> {
        if !self.is_server() || !is_revealed && !self.contains(entity) {
            return Ok(());
        }
        let row = self.player_row(player)?;
        let id = self.table.slots()[self.slot_of(entity)?].id;
        let Some(viewpoints) = &self.features.interest else {
            return Ok(());
        };
        let list = viewpoints.revealed(row);
        let (place, new) = match (list.iter().position(|&other| other == id), is_revealed) {
            (Some(place), false) => (Some(place), Entity::NONE),
            (None, true) => (list.iter().position(|&other| !self.contains(other)), id),
            _ => return Ok(()),
        };
        let full = Error::Setting {
            name: "reveals",
            expected: "as many as are revealed to one player at once",
        };
        let place = place.ok_or(full)?;
        if let Some(viewpoints) = &mut self.features.interest {
            viewpoints.revealed_mut(row)[place] = new;
        }
        Ok(())
    }

    /// Where no kind has a position, everything is in view from anywhere, and there is nothing to
    /// change.
    fn change_viewpoint(&mut self, row: usize, change: impl FnOnce(Viewpoint) -> Viewpoint) {
        if let Some(viewpoints) = &mut self.features.interest {
            let viewpoint = &mut viewpoints.all.edit()[row];
            *viewpoint = change(*viewpoint);
        }
    }
}
