//! Where a match's random numbers come from.

use super::{AUTO_SEED, Server, ServerConfig};
use crate::world::World;

/// Seeds the world as far as the settings say.
pub(crate) fn seed_from_settings(world: &mut World, config: &ServerConfig) {
    world.seed = if config.seed == AUTO_SEED {
        0
    } else {
        config.seed
    };
    let key = (config.secret_seed != 0).then_some([config.secret_seed, 0]);
    world.secret.set_key(key);
}

impl Server<'_> {
    /// Gives random bytes for the [`seed`](field@ServerConfig::seed) and the
    /// [`secret_seed`](field@ServerConfig::secret_seed), where the settings left those out. After
    /// the first update it does nothing, since clients may know the seed by then.
    ///
    /// With the feature `std`, a new server has asked the system already. Without it, call this.
    pub fn set_entropy(&mut self, entropy: [u8; 32]) {
        if self.last_update.is_some()
            || self
                .seats
                .all
                .iter()
                .any(|seat| seat.connection.peer.is_some())
        {
            return;
        }
        let [seed, low, high, _] = bytemuck::cast::<_, [u64; 4]>(entropy).map(u64::from_le);
        if self.config.seed == AUTO_SEED {
            self.world.seed = seed as u32;
        }
        if self.config.secret_seed == 0 {
            self.world.secret.set_key(Some([low, high]));
        }
    }

    /// Makes a simulated match repeatable: what the settings left out follows from its own `seed`.
    #[cfg(feature = "alloc")]
    pub(crate) fn seed_simulation(&mut self, seed: u64) {
        // The links draw from the stream of the seed itself.
        let mut random = crate::Random::new(seed).fork(1);
        self.set_entropy(bytemuck::cast([0; 4].map(|_| random.next_u64().to_le())));
    }
}
