use crate::schema::{Kind, Layout, float, word};
use crate::{Quat, Vec3};

/// Where something is and which way it faces. In 2D, z is zero and the rotation is about that axis.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the names say it")]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
}

impl Pose {
    /// Where a child is that has the pose `local` on this one.
    pub(crate) fn carry(self, local: Self) -> Self {
        Self {
            position: self.position + self.rotation.rotate(local.position),
            rotation: self.rotation * local.rotation,
        }
    }

    pub(super) fn inverse(self) -> Self {
        let rotation = self.rotation.inverse();
        Self {
            position: -rotation.rotate(self.position),
            rotation,
        }
    }

    /// An entity's, from the word for each of its cells.
    pub(crate) fn read(layout: &Layout, kind: &Kind, word_of: &dyn Fn(usize) -> i32) -> Self {
        let (first, axes) = layout.position(kind).unwrap_or_default();
        let position = [0, 1, 2]
            .map(|axis| {
                if axis < axes {
                    float(word_of(first + axis))
                } else {
                    0.0
                }
            })
            .into();
        let rotation = match kind.rotation() {
            Some(at) if axes == 3 => {
                Quat::from([0, 1, 2, 3].map(|part| float(word_of(at + part)))).normalized()
            }
            Some(at) => Quat::from_axis_angle(Vec3::new(0.0, 0.0, 1.0), float(word_of(at))),
            None => Quat::IDENTITY,
        };
        Self { position, rotation }
    }

    /// The reverse of [`read`](Self::read): shows `put` each cell that the kind has for it, with
    /// its word.
    pub(crate) fn write(self, layout: &Layout, kind: &Kind, put: &mut dyn FnMut(usize, i32)) {
        let (first, axes) = layout.position(kind).unwrap_or_default();
        (first..first + axes)
            .zip(<[f32; 3]>::from(self.position))
            .for_each(|(at, axis)| put(at, word(axis)));
        match (kind.rotation(), self.rotation) {
            (Some(at), quat) if axes == 3 => (at..)
                .zip(<[f32; 4]>::from(quat))
                .for_each(|(at, part)| put(at, word(part))),
            (Some(at), Quat { z, w, .. }) => {
                put(at, word(libm::atan2f(2.0 * z * w, w * w - z * z)))
            }
            (None, _) => {}
        }
    }
}
