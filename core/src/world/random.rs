//! Random numbers: those that every side draws alike, and those that only the server knows.

use siphasher::sip::SipHasher;

use super::World;
use crate::{Entity, Error, Random};

/// Random numbers that only the server knows, from [`World::secret_random`].
pub struct SecretRandom<'w> {
    cipher: SipHasher,
    /// The tick of a step, or none outside one.
    tick: Option<i64>,
    drawn: &'w mut u64,
}

impl World<'_> {
    /// The seed of [`random`](Self::random). Give it as the setting `seed` to have this match's
    /// numbers again.
    pub fn seed(&self) -> u32 {
        self.seed
    }

    /// Random numbers that are the same for this entity and tick on the server, in prediction and
    /// in replay. Keep the stream to draw several. Clients can foresee them, but not
    /// [`secret_random`](Self::secret_random).
    pub fn random(&self, entity: Entity) -> Random {
        let slot = self.find(entity).map(|slot| self.table.slots()[slot]);
        let identity = match slot {
            Some(slot) if !slot.key.is_none() && slot.spawner == slot.owner => {
                u64::from(slot.owner.0) << 32 | u64::from(slot.key.to_bits())
            }
            _ => entity.to_bits().into(),
        };
        Random::new(self.seed.into())
            .fork(self.tick.0 as u64)
            .fork(identity)
    }

    /// Random numbers for loot and shuffles, which clients cannot foresee. Only the server has
    /// them. Each is new, and a rerun of the match's recording draws the same ones in each step.
    pub fn secret_random(&mut self) -> Result<SecretRandom<'_>, Error> {
        let why = if self.is_server() {
            "without a `secret_seed` or `set_entropy`"
        } else {
            "on a client"
        };
        let is_stepping = self.work.is_stepping();
        let (Some([low, high]), Some(drawn)) = (self.secret.key(), self.secret.drawn(is_stepping))
        else {
            let call = "secret_random";
            return Err(Error::NotAllowed { call, why });
        };
        Ok(SecretRandom {
            cipher: SipHasher::new_with_keys(low, high),
            tick: is_stepping.then_some(self.tick.0),
            drawn,
        })
    }
}

impl SecretRandom<'_> {
    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        self.draw().next_u64()
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f32 {
        self.draw().fraction()
    }

    /// A number between `low` and `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.draw().between(low, high)
    }

    /// A whole number from 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.draw().below(bound)
    }

    /// A stream for one number. Players who saw a few numbers of one stream could work out the
    /// rest.
    fn draw(&mut self) -> Random {
        *self.drawn += 1;
        let place = [
            self.tick.unwrap_or(i64::MIN).to_le_bytes(),
            self.drawn.to_le_bytes(),
        ];
        Random::new(self.cipher.hash(place.as_flattened()))
    }
}
