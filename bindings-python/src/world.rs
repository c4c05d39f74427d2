//! The calls behind `_world.py`.

use foretick::raw::{self, Named};
use foretick::{Entity, Player, To};
use pyo3::prelude::*;

use crate::convert::{finite, row, typed, words};
use crate::engine::{Described, Engine};
use crate::errors::Result;
use crate::parts::Random;

pub fn seat(player: &Bound<PyAny>) -> PyResult<Player> {
    typed("a player", "a number, such as world.owner() gives", player).map(Player)
}

fn maybe_seat(player: &Bound<PyAny>) -> PyResult<Option<Player>> {
    (!player.is_none()).then(|| seat(player)).transpose()
}

fn maybe_team(given: &Bound<PyAny>) -> PyResult<Option<u8>> {
    crate::convert::typed("a team", "a whole number from 0 to 254", given)
}

#[pymethods]
impl Engine {
    fn tick(&mut self) -> i64 {
        self.world().tick()
    }

    fn is_replay(&mut self) -> bool {
        self.world().is_replay()
    }

    fn players(&mut self) -> Vec<u16> {
        self.world().players().map(|player| player.0).collect()
    }

    fn input(&mut self, player: &Bound<PyAny>) -> Result<Vec<u8>> {
        let mut words = self.blank(self.columns.len() - 1);
        raw::input(self.world(), seat(player)?, &mut words)?;
        Ok(row(&words))
    }

    fn owner(&mut self, is_drawn: bool, id: u32) -> Result<Option<u16>> {
        let entity = Entity::from_bits(id);
        Ok(if is_drawn {
            self.client()?.owner(entity)
        } else {
            self.world().owner(entity)
        }
        .map(|it| it.0))
    }

    fn role(&mut self, id: u32) -> Option<&'static str> {
        self.world()
            .role(Entity::from_bits(id))
            .map(|role| role.name())
    }

    fn spawn(
        &mut self,
        record: usize,
        owner: &Bound<PyAny>,
        is_local: bool,
        row: &[u8],
    ) -> Result<u32> {
        let index = raw::spawn(
            self.world(),
            record,
            maybe_seat(owner)?,
            is_local,
            &words(row),
        )?;
        self.id_at(false, record, index)
    }

    fn despawn(&mut self, id: u32) -> Result<()> {
        Ok(self.world().despawn(Entity::from_bits(id))?)
    }

    fn teleport(&mut self, id: u32) -> Result<()> {
        Ok(self.world().teleport(Entity::from_bits(id))?)
    }

    fn set_owner(&mut self, id: u32, owner: &Bound<PyAny>) -> Result<()> {
        Ok(self
            .world()
            .set_owner(Entity::from_bits(id), maybe_seat(owner)?)?)
    }

    fn send(
        &mut self,
        record: usize,
        player: &Bound<PyAny>,
        entity: Option<u32>,
        team: &Bound<PyAny>,
        row: &[u8],
    ) -> Result<()> {
        let to = maybe_seat(player)?
            .map(To::Player)
            .or(entity.map(|id| To::Owner(Entity::from_bits(id))))
            .or(maybe_team(team)?.map(To::Team));
        let (words, long) = self.split(record, row);
        Ok(raw::send(
            self.world(),
            record,
            to.unwrap_or(To::All),
            &words,
            long,
        )?)
    }

    fn set_team(&mut self, player: &Bound<PyAny>, team: &Bound<PyAny>) -> Result<()> {
        Ok(self.world().set_team(seat(player)?, maybe_team(team)?)?)
    }

    fn team(&mut self, player: &Bound<PyAny>) -> Result<Option<u8>> {
        Ok(self.world().team(seat(player)?)?)
    }

    fn begin_level(&mut self, record: usize, row: &[u8]) -> Result<()> {
        Ok(raw::begin_level(self.world(), record, &words(row))?)
    }

    fn is_ready(&mut self, player: &Bound<PyAny>) -> Result<bool> {
        Ok(self.world().is_ready(seat(player)?)?)
    }

    fn is_paused(&mut self) -> bool {
        self.world().is_paused()
    }

    fn effect(&mut self, record: usize, id: u32, team: &Bound<PyAny>, row: &[u8]) -> Result<()> {
        Ok(raw::effect(
            self.world(),
            record,
            (Entity::from_bits(id), maybe_team(team)?),
            &words(row),
        )?)
    }

    fn random(&mut self, id: u32) -> Random {
        Random(self.world().random(Entity::from_bits(id)))
    }

    fn seed(&mut self) -> u32 {
        self.world().seed()
    }

    fn secret_fraction(&mut self) -> Result<f32> {
        Ok(self.world().secret_random()?.fraction())
    }

    fn secret_between(&mut self, low: f32, high: f32) -> Result<f32> {
        Ok(self.world().secret_random()?.between(low, high))
    }

    fn secret_below(&mut self, bound: u32) -> Result<u32> {
        Ok(self.world().secret_random()?.below(bound))
    }

    fn check_rewind(&mut self, player: &Bound<PyAny>) -> Result<()> {
        Ok(self.world().rewind(seat(player)?).map(drop)?)
    }

    fn rewound(&mut self, player: u16, record: usize, id: u32) -> Result<Option<(u32, Vec<u8>)>> {
        let mut words = self.blank(record);
        let wanted = (record, Entity::from_bits(id));
        let found = raw::rewound(self.world(), Player(player), wanted, &mut words)?;
        Ok(found.map(|id| (id.to_bits(), row(&words))))
    }

    fn set_focus(&mut self, player: &Bound<PyAny>, focus: Option<[f32; 3]>) -> Result<()> {
        let focus = focus.map(|it| finite("the focus", it)).transpose()?;
        Ok(self
            .world()
            .set_focus(seat(player)?, focus.map(Into::into))?)
    }

    fn set_radius(&mut self, player: &Bound<PyAny>, radius: f32) -> Result<()> {
        Ok(self.world().set_radius(seat(player)?, radius)?)
    }

    fn is_guess(&mut self, player: &Bound<PyAny>) -> Result<bool> {
        Ok(self.world().is_guess(seat(player)?)?)
    }

    fn follow(&mut self, player: &Bound<PyAny>, id: u32) -> Result<()> {
        Ok(self.world().follow(seat(player)?, Entity::from_bits(id))?)
    }

    fn reveal(&mut self, player: &Bound<PyAny>, id: u32, is_revealed: bool) -> Result<()> {
        Ok(self
            .world()
            .reveal(seat(player)?, Entity::from_bits(id), is_revealed)?)
    }

    fn set_predicted(&mut self, id: u32, by_others: Option<bool>) -> Result<()> {
        Ok(self
            .world()
            .set_predicted(Entity::from_bits(id), by_others)?)
    }

    fn set_predict_within(&mut self, player: &Bound<PyAny>, radius: Option<f32>) -> Result<()> {
        Ok(self.world().set_predict_within(seat(player)?, radius)?)
    }

    fn attach(&mut self, child: u32, parent: u32) -> Result<()> {
        Ok(self
            .world()
            .attach(Entity::from_bits(child), Entity::from_bits(parent))?)
    }

    fn detach(&mut self, child: u32) -> Result<()> {
        Ok(self.world().detach(Entity::from_bits(child))?)
    }

    fn parent(&mut self, id: u32) -> Option<u32> {
        self.world()
            .parent(Entity::from_bits(id))
            .map(Entity::to_bits)
    }

    fn pose(&mut self, id: u32) -> Result<([f32; 3], [f32; 4])> {
        let pose = self.world().pose(Entity::from_bits(id))?;
        Ok((pose.position.into(), pose.rotation.into()))
    }

    fn take_finding<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Described<'py>>> {
        let finding = self.world().take_finding();
        finding
            .map(|it| self.described(py, it.name(), |visit| raw::describe_finding(&it, visit)))
            .transpose()
    }
}
