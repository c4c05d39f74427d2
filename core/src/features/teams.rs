//! Teams, which the server's setting `teams` turns on. The stages ask only who is in which: for
//! fields with that audience, and for messages and effects to a team. With `team_sight`, this also
//! shows each player what their team-mates see.

use crate::features::state::ServerState;
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::{Storage, stored};
use crate::world::{Slot, Undoable, World, WorldHooks};
use crate::{Error, Player};

pub(crate) struct Teams<'a> {
    /// Each player's team plus one, or zero for none.
    pub of: Undoable<'a, u8>,
    count: u8,
}

impl Teams<'_> {
    /// The seats of a team's players.
    pub fn members(&self, team: u8) -> impl Iterator<Item = usize> {
        (0..self.of.len()).filter(move |&row| self.of[row] == team + 1)
    }
}

/// How a team sees an entity. What only lingers at the edge of a view does not come into another.
const UNSEEN: u8 = 0;
const LINGERING: u8 = 1;
const SEEN: u8 = 2;

stored! {
    /// For each team and slot, what the members see by themselves. They take turns, so one who comes
    /// early has the others' sight from the snapshot before.
    pub(crate) struct Sight(sizes: &Sizes, teams: usize) {
        slices {
            now: [u8; teams * sizes.table.slots],
            before: [u8; teams * sizes.table.slots],
        }
    }
}

impl Sight<'_> {
    fn of(&self, team: u8, at: TableSlot, world: &World) -> u8 {
        let slots = world.table.slots();
        let place = usize::from(team) * slots.len() + at.get();
        if slots[at].has(Slot::FRESH) {
            self.now[place]
        } else {
            self.now[place].max(self.before[place])
        }
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Undoable::<u8>::size(config.players)
            + Sight::size(sizes, config.teams * config.team_sight as usize)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &server.config;
        server.world.features.teams = Some(Teams {
            of: Undoable::new(config.players, storage),
            count: config.teams as u8,
        });
        server.features.teams = config
            .team_sight
            .then(|| Sight::new(sizes, config.teams, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn needs_sight(&self, server: &Server, bot: Player) -> bool {
        server.config.team_sight && server.world.team_of(Owner::of(bot)).is_some()
    }

    fn weighed(
        &self,
        Server {
            world,
            wanted,
            features,
            ..
        }: &mut Server,
        player: Player,
    ) {
        let (Some(sight), Some(team)) = (&mut features.teams, world.team_of(Owner::of(player)))
        else {
            return;
        };
        let slots = world.table.slots();
        let first = usize::from(team) * slots.len();
        // What the game has hidden leaves the list, so that it can be listed again.
        for nth in 0..core::mem::take(&mut wanted.len) {
            let at = wanted.listed[nth];
            let weight = wanted.weights[at];
            if weight != 0.0 {
                let seen = &mut sight.now[first + at.get()];
                *seen = (*seen).max(if weight > 0.0 { SEEN } else { LINGERING });
                wanted.listed[wanted.len] = at;
                wanted.len += 1;
            }
        }
        for kind in world.layout.kinds() {
            for at in world.table.used(kind).map(|index| kind.table.slot(index)) {
                match sight.of(team, at, world) {
                    UNSEEN => {}
                    _ if !slots[at].is_alive() => {}
                    LINGERING => wanted.raise(at, -1.0),
                    _ => wanted.raise(at, 1.0),
                }
            }
        }
    }

    /// That holds for an entity that has just died, too.
    fn shows(&self, features: &ServerState, world: &World, player: Player, at: TableSlot) -> bool {
        let team = features
            .teams
            .as_ref()
            .zip(world.team_of(Owner::of(player)));
        team.is_some_and(|(sight, team)| sight.of(team, at, world) != UNSEEN)
    }

    fn end_snapshot(&self, server: &mut Server) {
        if let Some(Sight { now, before }) = &mut server.features.teams {
            core::mem::swap(now, before);
            now.fill(UNSEEN);
        }
    }
}

struct InWorld;

impl WorldHooks for InWorld {
    fn join(&self, world: &mut World, row: usize) {
        if let Some(teams) = &mut world.features.teams {
            teams.of.set(row, 0);
        }
    }

    fn commit(&self, world: &mut World) {
        if let Some(teams) = &mut world.features.teams {
            teams.of.commit();
        }
    }

    fn abort(&self, world: &mut World) {
        if let Some(teams) = &mut world.features.teams {
            teams.of.abort();
        }
    }

    fn team(&self, world: &World, player: Player) -> Option<u8> {
        world
            .features
            .teams
            .as_ref()?
            .of
            .get(player.index())?
            .checked_sub(1)
    }
}

impl World<'_> {
    /// Puts a player in a team, or in none. Teams are numbered from zero, and the server's setting
    /// [`teams`](field@ServerConfig::teams) says how many there are. On a client this does nothing.
    pub fn set_team(&mut self, player: Player, team: Option<u8>) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let row = self.player_row(player)?;
        team.map_or(Ok(()), |team| self.require_team(team))?;
        if let Some(teams) = &mut self.features.teams {
            teams.of.edit()[row] = team.map_or(0, |team| team + 1);
        }
        Ok(())
    }

    /// A player's team. Only the server knows it, so keep it in a field too if clients need it.
    pub fn team(&self, player: Player) -> Result<Option<u8>, Error> {
        if !self.is_server() {
            return Err(Error::NotAllowed {
                call: "team",
                why: "on a client",
            });
        }
        self.player_row(player)
            .map(|_| self.team_of(Owner::of(player)))
    }

    pub(crate) fn require_team(&self, team: u8) -> Result<(), Error> {
        let count = self.features.teams.as_ref().map_or(0, |teams| teams.count);
        Error::require(team < count, "a team", "below the server's setting `teams`")
    }
}
