//! The ways to draw a remote entity.

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::parts::TargetMode;

/// How a client draws an entity that it does not predict.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Draw {
    /// Between snapshots, a little in the past. Only this agrees with lag compensation.
    #[default]
    Interpolate,
    /// At its newest state.
    Snap,
    /// Gliding to its newest state over `window` seconds, as a
    /// [`TargetInterpolator`](crate::parts::TargetInterpolator) does.
    Target { mode: TargetMode, window: f32 },
    /// Chasing where it will be in a round trip, as [`lead`](crate::parts::lead) does.
    Lead { speed: f32 },
}

/// A [`Draw`] that can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Style {
    code: u32,
    number: f32,
}

impl Style {
    pub fn new(draw: Draw) -> Result<Self, Error> {
        let (code, number) = match draw {
            Draw::Interpolate => (0, 0.0),
            Draw::Snap
            | Draw::Target {
                mode: TargetMode::Snap,
                ..
            } => (1, 0.0),
            Draw::Target {
                mode: TargetMode::Linear,
                window,
            } => (2, window),
            Draw::Target {
                mode: TargetMode::Extrapolate,
                window,
            } => (3, window),
            Draw::Lead { speed } => (4, speed),
        };
        Error::require(
            number.is_finite() && number >= 0.0,
            "a window or a speed",
            "zero or more",
        )?;
        Ok(Self { code, number })
    }

    pub fn draw(self) -> Draw {
        match self.code {
            0 => Draw::Interpolate,
            1 => Draw::Snap,
            2 => Draw::Target {
                mode: TargetMode::Linear,
                window: self.number,
            },
            3 => Draw::Target {
                mode: TargetMode::Extrapolate,
                window: self.number,
            },
            _ => Draw::Lead { speed: self.number },
        }
    }
}

#[cfg(feature = "record")]
impl crate::checkpoint::Plain for Draw {
    fn write(&self, out: &mut crate::bits::Writer) {
        let style = Style::new(*self).unwrap_or_default();
        (style.code, style.number).write(out);
    }

    fn read(from: &mut crate::bits::Reader) -> Option<Self> {
        <(u32, f32)>::read(from).map(|(code, number)| Style { code, number }.draw())
    }
}
