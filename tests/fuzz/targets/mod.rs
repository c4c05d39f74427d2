//! A target for each parser. Each takes any bytes, and panics if the library misbehaves on them.

mod documents;
mod engine;
mod files;
mod recordings;
mod secure;
mod serial;

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 7] = [
    ("server", engine::server),
    ("client", engine::client),
    ("secure", secure::secure),
    ("files", files::files),
    ("documents", documents::documents),
    ("recordings", recordings::recordings),
    ("serial", serial::serial),
];

/// The fuzzer's bytes, read as choices. Past their end every choice is zero.
struct Script<'s>(&'s [u8]);

impl<'s> Script<'s> {
    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn bytes(&mut self) -> &'s [u8] {
        let len = usize::from(self.byte()).min(self.0.len());
        self.0.split_off(..len).unwrap_or_default()
    }

    /// Makes a few small changes to something valid, so that most of it still gets past the checks.
    fn damage(&mut self, valid: &mut Vec<u8>) {
        for _ in 0..self.byte() % 4 {
            let at =
                usize::from(u16::from_le_bytes([self.byte(), self.byte()])) % (valid.len() + 1);
            match self.byte() % 8 {
                0 => valid.truncate(at),
                1 => drop(valid.splice(at.., self.bytes().iter().copied())),
                2 => drop(valid.splice(at..at, self.bytes().iter().copied())),
                3 => valid[at..]
                    .iter_mut()
                    .zip(self.bytes())
                    .for_each(|(to, from)| *to = *from),
                _ => valid
                    .iter_mut()
                    .skip(at)
                    .take(1)
                    .for_each(|byte| *byte ^= self.byte()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_survives_seeded_noise_and_whatever_fuzzing_has_found() {
        let mut random = foretick::Random::new(1);
        for (name, target) in TARGETS {
            let found = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/found"))
                .into_iter()
                .flatten()
                .flatten();
            for file in found.filter(|file| file.file_name().to_string_lossy().starts_with(name)) {
                target(&std::fs::read(file.path()).unwrap());
            }
            for _ in 0..300 {
                target(
                    &(0..random.below(600))
                        .map(|_| random.below(256) as u8)
                        .collect::<Vec<_>>(),
                );
            }
        }
    }
}
