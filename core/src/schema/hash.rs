//! The hash by which two sides compare their schemas.

use super::description::{Field, Type};
use super::layers::Layer;
use super::shape::Digest;
use super::{Cell, Group, Schema};
use crate::Error;

impl Schema<'_> {
    /// A hash of all that reaches the wire or the simulation. Blends and tolerances do not.
    #[inline(always)]
    pub const fn hash(&self) -> Result<u64, Error> {
        match self.verdict {
            Some(verdict) => verdict,
            None => self.check_and_hash(),
        }
    }

    /// Says what is wrong, if the schema cannot work. Making a server or a client does this too.
    pub fn check(&self) -> Result<(), Error> {
        self.hash().map(drop)
    }

    pub(super) const fn check_and_hash(&self) -> Result<u64, Error> {
        match self.fault() {
            Some(fault) => Err(fault),
            None => Ok(self.digest(false)),
        }
    }

    /// The hash of a schema that has no fault. With `bounds_reals`, as if a real with no range
    /// stopped at its last step.
    pub(crate) const fn digest(&self, bounds_reals: bool) -> u64 {
        let mut digest = Digest::new().number(self.tick_rate);
        let mut number = 0;
        while let Some(part) = self.part(number) {
            // The input is the only one of its role, so each language may name it as it likes.
            let name = if matches!(part.group, Group::Input) {
                ""
            } else {
                part.shape.name
            };
            digest = digest.number(part.group as u32).name(name);
            digest = digest
                .number(part.capacity() as u32)
                .number(part.predict() as u32);
            if part.shape.predict_within.is_some() {
                digest = digest.name("(predicted nearby)");
            }
            if part.shape.unreliable {
                digest = digest.name("(unreliable)");
            }
            let mut at = 0;
            while let Some(field) = part.counted_field(at) {
                digest = add_field(digest, &field, bounds_reals);
                at += 1;
            }
            number += 1;
        }
        digest.0
    }
}

const fn add_field(mut digest: Digest, field: &Field, bounds_reals: bool) -> Digest {
    digest = digest
        .name(field.name)
        .number(field.of.code())
        .number(field.layers.elements() as u32);
    digest = digest.number(field.audience as u32);
    digest = digest.number(field.latched as u32 | (field.summed as u32) << 1);
    digest = add_guards(digest, field);
    if let Type::Record(mut members) = field.of {
        while let [member, rest @ ..] = members {
            digest = add_field(digest, member, bounds_reals);
            members = rest;
        }
        return digest.name("(end)");
    }
    if let Type::Choice(mut names) = field.of {
        while let [name, rest @ ..] = names {
            digest = digest.name(name);
            names = rest;
        }
    }
    let mut part = 0;
    while part < field.width() {
        let cell = Cell::new(field, part);
        let cell = if bounds_reals { cell.bounded() } else { cell };
        digest = digest.number(cell.min as u32).number(cell.max as u32);
        digest = digest
            .number(cell.precision.to_bits())
            .number(cell.shift as u32);
        part += 1;
    }
    digest
}

/// Arrays in a row count by their product, so a guard is told by how many elements it is around.
const fn add_guards(mut digest: Digest, field: &Field) -> Digest {
    let mut elements = 1;
    let mut at = 0;
    while at < field.layers.len() {
        let layer = field.layers.get(at);
        if layer.guards() > 0 {
            let sort = if matches!(layer, Layer::Optional) {
                "(optional)"
            } else {
                "(list)"
            };
            digest = digest
                .name(sort)
                .number(elements as u32)
                .number(layer.capacity() as u32);
        }
        elements *= layer.capacity();
        at += 1;
    }
    digest
}
