//! A field's description: its type, what is around it, and its options.

use super::layers::{Layer, Layers};

/// Text or bytes of more than this are *long*: only a message can have them, and they take one
/// cell, for their length.
pub(crate) const SHORT_BYTES: usize = 4092;

/// How a field is drawn between two states.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Blend {
    /// In a straight line. The default for reals and vectors.
    Linear,
    /// Along a curve through the neighbouring states. For reals and vectors.
    Hermite,
    /// Along the shorter arc. The default for angles.
    Angle,
    /// Along the shorter great circle. The default for quaternions.
    Slerp,
    /// Not at all: it changes when the drawn time reaches its tick. Any field may step.
    Step,
}

/// Who is sent a field. Everyone else reads it as zero, or as the end of its range nearest to that.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Audience {
    /// Every client that sees the entity.
    All,
    /// The entity's owner.
    Owner,
    /// Nobody: it stays on the server.
    Server,
    /// The entity's owner, and the players of that one's [team](crate::World::set_team).
    Team,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Type<'a> {
    Bool,
    Button,
    Integer(i32, i32),
    Choice(&'a [&'a str]),
    Real,
    Vec2,
    Vec3,
    Angle,
    Quat,
    Entity,
    Text(usize),
    Bytes(usize),
    RootMotion,
    Trigger,
    Uint32,
    Int64,
    Uint64,
    Player,
    Record(&'a [Field<'a>]),
}

impl Type<'_> {
    /// Whether it is a real, or made of axes that are.
    pub(crate) const fn is_real(self) -> bool {
        matches!(self, Self::Real | Self::Vec2 | Self::Vec3)
    }

    /// Whether it has a precision.
    pub(crate) const fn is_rounded(self) -> bool {
        self.is_real() || matches!(self, Self::Angle | Self::Quat)
    }

    /// Its number in the schema's hash. These never change.
    pub(crate) const fn code(&self) -> u32 {
        match self {
            Self::Bool => 0,
            Self::Button => 1,
            Self::Integer(..) => 2,
            Self::Choice(_) => 3,
            Self::Real => 4,
            Self::Vec2 => 5,
            Self::Vec3 => 6,
            Self::Angle => 7,
            Self::Quat => 8,
            Self::Entity => 9,
            Self::Text(_) => 10,
            Self::Bytes(_) => 11,
            Self::RootMotion => 12,
            Self::Trigger => 13,
            Self::Uint32 => 14,
            Self::Int64 => 15,
            Self::Uint64 => 16,
            Self::Player => 17,
            Self::Record(_) => 18,
        }
    }
}

/// One named value of a record. Make it with a function of [`field`](crate::field).
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) of: Type<'a>,
    pub(crate) layers: Layers,
    /// It was given more layers than there is room for.
    pub(crate) is_too_deep: bool,
    pub(crate) precision: Option<f32>,
    pub(crate) watch_precision: Option<f32>,
    pub(crate) range: Option<(f32, f32)>,
    pub(crate) tolerance: Option<f32>,
    pub(crate) blend: Option<Blend>,
    /// One number for each axis, if it `has_default`. An `Option` would make every field larger.
    pub(crate) default: [f32; 3],
    pub(crate) has_default: bool,
    pub(crate) audience: Audience,
    pub(crate) latched: bool,
    pub(crate) summed: bool,
    pub(crate) notify: bool,
    pub(crate) position: bool,
    pub(crate) rotation: bool,
    /// It is the engine's copy of a field of the owner's input.
    pub(crate) relayed: bool,
}

impl<'a> Field<'a> {
    pub(crate) const fn of(of: Type<'a>) -> Self {
        Self {
            name: "",
            of,
            layers: Layers::NONE,
            is_too_deep: false,
            precision: None,
            watch_precision: None,
            range: None,
            tolerance: None,
            blend: None,
            default: [0.0; 3],
            has_default: false,
            audience: Audience::All,
            latched: false,
            summed: false,
            notify: false,
            position: false,
            rotation: false,
            relayed: false,
        }
    }

    /// Names the field. [`record!`](crate::record) does this for you.
    pub const fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// Makes it a fixed array of `count` such values.
    pub const fn array(self, count: usize) -> Self {
        self.within(Layer::Array(count))
    }

    /// Makes it a list of up to `capacity` such values, as a [`heapless::Vec`] of that capacity.
    pub const fn list(self, capacity: usize) -> Self {
        self.within(Layer::List(capacity))
    }

    /// Lets it be absent, as an `Option`.
    pub const fn optional(self) -> Self {
        self.within(Layer::Optional)
    }

    pub(crate) const fn within(self, layer: Layer) -> Self {
        match self.layers.within(layer) {
            Some(layers) => Self { layers, ..self },
            None => Self {
                is_too_deep: true,
                ..self
            },
        }
    }

    /// The step to which the value is rounded after every tick.
    /// An angle takes the next finer step that divides a turn by a power of two.
    pub const fn precision(self, step: f32) -> Self {
        Self {
            precision: Some(step),
            ..self
        }
    }

    /// A coarser step for clients that neither own nor predict the entity, to save bytes.
    /// They get the precision doubled as often as stays within `step`.
    pub const fn watch_precision(self, step: f32) -> Self {
        Self {
            watch_precision: Some(step),
            ..self
        }
    }

    /// The limits to which a real, or each axis of a vector, is clamped.
    pub const fn range(self, min: f32, max: f32) -> Self {
        Self {
            range: Some((min, max)),
            ..self
        }
    }

    /// The value that it has unless one is given: in a struct's `Default`, in a singleton, and in
    /// a save or a recording that lacks the field. A boolean's is 0 or 1, and a choice's the number
    /// of its name. Each axis of a vector and each element of an array has it.
    pub const fn default(self, value: f32) -> Self {
        self.default_axes([value; 3])
    }

    /// A [`default`](Self::default) for each axis of a vector.
    pub const fn default_axes(self, default: [f32; 3]) -> Self {
        Self {
            default,
            has_default: true,
            ..self
        }
    }

    /// How far a prediction may be off without a replay.
    /// The default is one step of the precision, and zero for whole numbers.
    pub const fn tolerance(self, difference: f32) -> Self {
        Self {
            tolerance: Some(difference),
            ..self
        }
    }

    /// How the field is drawn between two states.
    pub const fn blend(self, blend: Blend) -> Self {
        Self {
            blend: Some(blend),
            ..self
        }
    }

    /// Who is sent the field. A field of the input goes to other players only if it is for all, and
    /// they [step its entity](crate::Predict::WithInputs).
    pub const fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// For an input's aim: a tick with a press gets the value from the frame of that press.
    /// Any latched field also makes inputs carry the drawn time, which
    /// [`World::rewind`](crate::World::rewind) needs.
    pub const fn latched(self) -> Self {
        Self {
            latched: true,
            ..self
        }
    }

    /// For an input's mouse motion or wheel: what frames give adds up, and the steps see all of it
    /// once. What is beyond the field's range waits for the next tick.
    pub const fn summed(self) -> Self {
        Self {
            summed: true,
            ..self
        }
    }

    /// Has clients report [`Event::Changed`](crate::Event::Changed) when the drawn value changes.
    pub const fn watched(self) -> Self {
        Self {
            notify: true,
            ..self
        }
    }

    /// Marks the vector by which distance from a player is measured.
    /// A kind without one is relevant at any distance.
    pub const fn position(self) -> Self {
        Self {
            position: true,
            ..self
        }
    }

    /// Marks what turns with the position: an angle beside a 2D vector, or a quaternion beside a 3D
    /// one. An entity that is [attached](crate::World::attach) to this one turns with it.
    pub const fn rotation(self) -> Self {
        Self {
            rotation: true,
            ..self
        }
    }

    /// This field of the input, as part of an entity whose owner gives it.
    pub(crate) const fn relayed(self) -> Self {
        let (of, layers) = match self.of {
            Type::Button | Type::Trigger => {
                (Type::Bool, Field::of(Type::Bool).array(self.cells()).layers)
            }
            of => (of, self.layers),
        };
        let audience = if matches!(self.audience, Audience::All) {
            Audience::All
        } else {
            Audience::Server
        };
        Self {
            name: "(input)",
            audience,
            relayed: true,
            blend: Some(Blend::Step),
            precision: self.precision,
            range: self.range,
            layers,
            ..Self::of(of)
        }
    }

    /// This member of a record, with what it inherits from the field that is that record.
    pub(crate) const fn inside(self, outer: &Self) -> Self {
        let is_narrower = matches!(
            (self.audience, outer.audience),
            (_, Audience::All) | (Audience::Server, _) | (Audience::Owner, Audience::Team)
        );
        Self {
            audience: if is_narrower {
                self.audience
            } else {
                outer.audience
            },
            blend: if outer.blend.is_some() {
                outer.blend
            } else {
                self.blend
            },
            latched: self.latched || outer.latched,
            notify: self.notify || outer.notify,
            relayed: outer.relayed,
            ..self
        }
    }

    /// The fields of its element, if that is a record.
    pub(crate) const fn members(&self) -> &'a [Self] {
        if let Type::Record(members) = self.of {
            members
        } else {
            &[]
        }
    }

    /// Whether it has neither a list, an optional nor a record.
    pub(crate) const fn is_flat(&self) -> bool {
        self.layers.guards() == 0 && !matches!(self.of, Type::Record(_))
    }

    pub(crate) const fn is_long(&self) -> bool {
        matches!(self.of, Type::Text(bytes) | Type::Bytes(bytes) if bytes > SHORT_BYTES)
    }

    /// How many cells one element takes.
    pub(crate) const fn width(&self) -> usize {
        match self.of {
            _ if self.is_long() => 1,
            Type::Bool | Type::Button | Type::Integer(..) | Type::Choice(_) | Type::Uint32 => 1,
            Type::Real | Type::Angle | Type::Entity | Type::Player => 1,
            Type::Vec2 | Type::Int64 | Type::Uint64 => 2,
            Type::Vec3 | Type::Trigger => 3,
            Type::Quat | Type::RootMotion => 4,
            Type::Text(bytes) | Type::Bytes(bytes) => 1 + bytes.div_ceil(4),
            Type::Record(members) => {
                let mut at = 0;
                let mut cells = 0_usize;
                while at < members.len() {
                    cells = cells.saturating_add(members[at].cells());
                    at += 1;
                }
                cells
            }
        }
    }

    pub(crate) const fn cells(&self) -> usize {
        self.layers.cells(self.layers.len(), self.width())
    }

    /// How many of its cells count presses.
    pub(crate) const fn buttons(&self) -> usize {
        match self.of {
            Type::Button => self.layers.elements(),
            Type::Trigger => self.layers.elements().saturating_mul(2),
            _ => 0,
        }
    }
}
