//! Seeds from the system.

use crate::Error;
use crate::server::{AUTO_SEED, Server};

impl Server<'_> {
    pub(crate) fn seed_from_system(&mut self) -> Result<(), Error> {
        if self.config.seed == AUTO_SEED || self.config.secret_seed == 0 {
            let mut entropy = [0; 32];
            let is_filled = getrandom::fill(&mut entropy).is_ok();
            Error::require(
                is_filled,
                "seed and secret_seed",
                "given on a system with no entropy",
            )?;
            self.set_entropy(entropy);
        }
        Ok(())
    }
}
