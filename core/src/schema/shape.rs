use super::Uses;
use super::description::{Audience, Field, Type};
use crate::Error;

/// Every entity's first cell counts its teleports.
pub(crate) const TELEPORTS: usize = 0;

/// The input's name in a schema that was built at run time. Any struct with its fields can stand
/// for it.
pub(crate) const ANY_INPUT: &str = "input";

/// The drawn time in an input is in this many steps a tick.
pub(crate) const SUBTICKS: i64 = 64;

/// What follows the game's own fields in an input that has a latched one.
const DRAWN_TIME: Field = Field::of(Type::Integer(0, (1 << 14) - 1))
    .named("(drawn time)")
    .latched();
/// What follows the drawn time in an input, and says how the player drew what they predict. A peer
/// may leave it out, so it is no part of the hash or of an input's size.
/// `features/rewind/picture.rs` names its cells.
pub(crate) const OWN_PICTURE: Field = Field::of(Type::Integer(-(1 << 29), 1 << 29))
    .array(OWN_PICTURE_CELLS)
    .named("(own picture)")
    .audience(Audience::Server)
    .latched();
pub(crate) const OWN_PICTURE_CELLS: usize = 5;

/// Which clients step an entity ahead of the server.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Predict {
    /// Its owner, if it has one. The default for entities.
    Owner,
    /// Every client that sees it, as for a ball or a door. The default for singletons.
    Everyone,
    /// None: even its owner only watches it.
    Nobody,
    /// Every client that sees it, with its owner's input, as for players who push each other. The
    /// server passes that input on, and past the newest a client holds it, less any press.
    WithInputs,
}

/// The name and fields of one record. [`record!`](crate::record) makes one for a struct.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Shape<'a> {
    pub(crate) name: &'a str,
    pub(crate) fields: &'a [Field<'a>],
    pub(crate) capacity: usize,
    pub(crate) predict: Option<Predict>,
    pub(crate) predict_within: Option<f32>,
    pub(crate) attachable: bool,
    pub(crate) outlives_owner: bool,
    pub(crate) unreliable: bool,
    /// Lets a struct find its record without comparing names.
    pub(crate) fingerprint: u32,
}

impl<'a> Shape<'a> {
    /// A record with these fields. Letter case and underscores in names do not count,
    /// so `max_hp` in one language is `maxHp` in another.
    pub const fn new(name: &'a str, fields: &'a [Field<'a>]) -> Self {
        Self {
            name,
            fields,
            capacity: 256,
            predict: None,
            predict_within: None,
            attachable: false,
            outlives_owner: false,
            unreliable: false,
            fingerprint: Digest::new().name(name).fields(fields).short(),
        }
    }

    pub(super) const fn identity(&self) -> Identity<'a> {
        Identity {
            name: self.name,
            fingerprint: self.fingerprint,
            as_any_input: Digest::new().name(ANY_INPUT).fields(self.fields).short(),
        }
    }

    #[doc(hidden)]
    pub const fn fields(&self) -> &'a [Field<'a>] {
        self.fields
    }

    /// How many entities of this kind can exist at once. The default is 256.
    pub const fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Which clients predict entities of this kind.
    pub const fn predict(self, predict: Predict) -> Self {
        Self {
            predict: Some(predict),
            ..self
        }
    }

    /// For a kind that others than its owner predict: they do so only within this distance of where
    /// they look from, and until it is 10% further. Beyond that they interpolate it. The kind needs
    /// a position.
    pub const fn predict_within(self, radius: f32) -> Self {
        Self {
            predict_within: Some(radius),
            ..self
        }
    }

    /// Lets entities of this kind be [attached](crate::World::attach) to others. The kind needs a
    /// position.
    pub const fn attachable(self) -> Self {
        Self {
            attachable: true,
            ..self
        }
    }

    /// Has entities of this kind stay, with no owner, when theirs leaves the match.
    pub const fn outlives_owner(self) -> Self {
        Self {
            outlives_owner: true,
            ..self
        }
    }

    /// For a message that is worth nothing late, such as voice. It is sent once, in what room all
    /// else leaves, and may be lost or overtaken. It must fit one packet.
    pub const fn unreliable(self) -> Self {
        Self {
            unreliable: true,
            ..self
        }
    }
}

/// What a struct finds its record by. A firmware keeps this, and not the struct's fields.
pub(super) struct Identity<'a> {
    pub name: &'a str,
    pub fingerprint: u32,
    /// The fingerprint that it would have under the name [`ANY_INPUT`].
    pub as_any_input: u32,
}

/// Everything that server and clients must agree on.
///
/// ```
/// use foretick::{Predict, Schema, Vec2, record};
///
/// record! {
///     pub struct Command { pub thrust: Vec2 = vec2().range(-1.0, 1.0), pub fire: bool = button() }
///     pub struct Ship { pub pos: Vec2 = vec2(), pub hp: u8 = integer(0, 100) }
///     pub struct Ball { pub pos: Vec2 = vec2() }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
///     .entities(&[Ship::SHAPE.capacity(8), Ball::SHAPE.predict(Predict::Everyone)]);
/// assert!(SCHEMA.check().is_ok());
/// ```
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Schema<'a> {
    pub(crate) tick_rate: u32,
    input: Shape<'a>,
    entities: &'a [Shape<'a>],
    singletons: &'a [Shape<'a>],
    messages: &'a [Shape<'a>],
    effects: &'a [Shape<'a>],
    pub(crate) uses: Uses,
    /// The result of [`hash`](Self::hash), if that was quick to work out as the schema was
    /// declared. A firmware with a `const` schema then links neither the check nor its messages.
    pub(super) verdict: Option<Result<u64, Error>>,
}

/// The role of a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    Entity,
    Singleton,
    Message,
    Effect,
    Input,
}

impl Group {
    pub const fn is_kind(self) -> bool {
        matches!(self, Self::Entity | Self::Singleton)
    }

    pub const fn label(self) -> &'static str {
        match self {
            Self::Entity => "an entity",
            Self::Singleton => "a singleton",
            Self::Message => "a message",
            Self::Effect => "an effect",
            Self::Input => "the input",
        }
    }
}

impl<'a> Schema<'a> {
    /// A game of `tick_rate` steps a second, with one `input` per player and step.
    pub const fn new(tick_rate: u32, input: Shape<'a>) -> Self {
        Self::of_lists(tick_rate, input, [&[]; 4])
    }

    /// The kinds of entity.
    pub const fn entities(self, entities: &'a [Shape<'a>]) -> Self {
        Self { entities, ..self }.surveyed()
    }

    /// State that exists once and always, such as the score.
    pub const fn singletons(self, singletons: &'a [Shape<'a>]) -> Self {
        Self { singletons, ..self }.surveyed()
    }

    /// What either side can send reliably and in order.
    pub const fn messages(self, messages: &'a [Shape<'a>]) -> Self {
        Self { messages, ..self }.surveyed()
    }

    /// What the step can raise for players to see or hear.
    pub const fn effects(self, effects: &'a [Shape<'a>]) -> Self {
        Self { effects, ..self }.surveyed()
    }

    /// As [`new`](Self::new) and those four calls in their order, but checked only once.
    pub(crate) const fn of_lists(
        tick_rate: u32,
        input: Shape<'a>,
        lists: [&'a [Shape<'a>]; 4],
    ) -> Self {
        let [entities, singletons, messages, effects] = lists;
        Self {
            tick_rate,
            input,
            entities,
            singletons,
            messages,
            effects,
            uses: Uses::NONE,
            verdict: None,
        }
        .surveyed()
    }

    const fn surveyed(self) -> Self {
        let verdict = if self.is_quick_to_check() {
            Some(self.check_and_hash())
        } else {
            None
        };
        Self {
            uses: Uses::of(&self),
            verdict,
            ..self
        }
    }

    /// Steps a second.
    pub const fn tick_rate(&self) -> u32 {
        self.tick_rate
    }

    /// Records are numbered: entities, singletons, messages, effects, and last the input.
    pub(crate) const fn part(&self, mut index: usize) -> Option<Part<'a>> {
        let lists = [
            (Group::Entity, self.entities),
            (Group::Singleton, self.singletons),
            (Group::Message, self.messages),
            (Group::Effect, self.effects),
        ];
        let mut list = 0;
        while list < lists.len() {
            let (group, shapes) = lists[list];
            if index < shapes.len() {
                return Some(Part {
                    group,
                    shape: shapes[index],
                    input: self.input.fields,
                });
            }
            index -= shapes.len();
            list += 1;
        }
        if index == 0 {
            Some(Part {
                group: Group::Input,
                shape: self.input,
                input: &[],
            })
        } else {
            None
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = Part<'a>> {
        (0..).map_while(|index| self.part(index))
    }
}

/// A record in its role, with the fields that the engine adds.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub group: Group,
    pub shape: Shape<'a>,
    input: &'a [Field<'a>],
}

impl<'a> Part<'a> {
    pub const fn field(&self, mut index: usize) -> Option<Field<'a>> {
        let fields = self.shape.fields;
        if self.group.is_kind() {
            if index == 0 {
                return Some(const { Field::of(Type::Integer(0, 255)).named("(teleport)") });
            }
            index -= 1;
        }
        if index < fields.len() {
            Some(fields[index])
        } else if self.group.is_kind() {
            self.added_field(index - fields.len())
        } else if index == fields.len() && self.carries_drawn_time() {
            Some(DRAWN_TIME)
        } else if index == fields.len() + 1 && self.carries_drawn_time() {
            Some(OWN_PICTURE)
        } else {
            None
        }
    }

    /// As [`field`](Self::field), but for the player's own picture, which is no part of the hash or
    /// of an input's size.
    pub const fn counted_field(&self, index: usize) -> Option<Field<'a>> {
        if self.carries_drawn_time() && index > self.shape.fields.len() {
            None
        } else {
            self.field(index)
        }
    }

    /// Whether the [`field`](Self::field) at `index` is the game's own.
    pub const fn declares(&self, index: usize) -> bool {
        index.wrapping_sub(self.group.is_kind() as usize) < self.shape.fields.len()
    }

    /// What follows a kind's own fields. [`Layout`](super::Layout) finds these by counting from the
    /// end.
    const fn added_field(&self, mut index: usize) -> Option<Field<'a>> {
        if self.shape.attachable {
            match index {
                0 => return Some(const { Field::of(Type::Entity).named("(parent)") }),
                1 => return Some(const { Field::of(Type::Integer(0, 255)).named("(reparented)") }),
                _ => index -= 2,
            }
        }
        match index {
            _ if !self.relays_input() || index > self.input.len() => None,
            0 => Some(const { Field::of(Type::Bool).relayed() }),
            _ => Some(self.input[index - 1].relayed()),
        }
    }

    pub const fn relays_input(&self) -> bool {
        self.group.is_kind() && matches!(self.shape.predict, Some(Predict::WithInputs))
    }

    /// Whether the server decides for each entity and client whether it is predicted.
    pub const fn is_switchable(&self) -> bool {
        self.relays_input() || self.shape.predict_within.is_some()
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> {
        (0..).map_while(|index| self.field(index))
    }

    pub const fn carries_drawn_time(&self) -> bool {
        let mut at = 0;
        while at < self.shape.fields.len() && !self.shape.fields[at].latched {
            at += 1;
        }
        matches!(self.group, Group::Input) && at < self.shape.fields.len()
    }

    pub const fn capacity(&self) -> usize {
        match self.group {
            Group::Entity => self.shape.capacity,
            Group::Singleton => 1,
            _ => 0,
        }
    }

    pub const fn predict(&self) -> Predict {
        match (self.shape.predict, self.group) {
            (Some(predict), _) => predict,
            (None, Group::Singleton) => Predict::Everyone,
            (None, _) => Predict::Owner,
        }
    }
}

/// FNV-1a over a canonical form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest(pub u64);

impl Digest {
    pub const fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    const fn byte(self, byte: u8) -> Self {
        Self((self.0 ^ byte as u64).wrapping_mul(0x0100_0000_01b3))
    }

    pub const fn number(self, number: u32) -> Self {
        let [a, b, c, d] = number.to_le_bytes();
        self.byte(a).byte(b).byte(c).byte(d)
    }

    /// The names and the sizes of fields: all that a struct's words depend on.
    pub const fn fields(mut self, fields: &[Field]) -> Self {
        let mut at = 0;
        while at < fields.len() {
            let field = &fields[at];
            self = self
                .name(field.name)
                .number(field.cells() as u32)
                .number(field.of.code());
            self = self.fields(field.members());
            at += 1;
        }
        self
    }

    pub const fn short(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub const fn name(mut self, name: &str) -> Self {
        let mut at = 0;
        while at < name.len() {
            if name.as_bytes()[at] != b'_' {
                self = self.byte(name.as_bytes()[at].to_ascii_lowercase());
            }
            at += 1;
        }
        self.byte(0)
    }
}

/// An input says how far behind it was drawn in a cell that holds 256 ticks. At high tick rates the
/// cell counts in coarser steps, so that it still holds four seconds. This is their size, as a
/// shift.
pub(crate) const fn drawn_time_shift(tick_rate: u32) -> u32 {
    tick_rate.div_ceil(64).next_power_of_two().ilog2()
}
