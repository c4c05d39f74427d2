//! All that can be known of a client or a server before it is made.

use crate::Error;
use crate::connection::check_fit;
use crate::schema::{Compiled, Schema, Sizes, Tables, Uses};

/// Makes a [`Plan`] for a `Client` or a `Server`, from a `const` schema and `const` settings.
///
/// ```
/// use core::mem::MaybeUninit;
/// use foretick::{Client, ClientConfig, Plan, Schema, Vec2, plan, record};
///
/// record! {
///     struct Command { thrust: Vec2 = vec2() }
///     struct Ship { pos: Vec2 = vec2() }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE.capacity(8)]);
/// const PLAN: Plan<ClientConfig> = plan!(Client, SCHEMA, ClientConfig::small(&SCHEMA, 200_000));
///
/// let mut place = MaybeUninit::uninit();
/// let mut block = [0; PLAN.words()];
/// let client = Client::planned_in(&PLAN, &mut place, &mut block)?;
/// # Ok::<(), foretick::Error>(())
/// ```
///
/// A schema or a setting that cannot work fails the build, with a message that names the field.
///
/// ```compile_fail,E0080
/// # use foretick::*;
/// record! {
///     struct Command {}
///     struct Ship { hp: f32 = real().range(1.0, 0.0) }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE]);
/// const PLAN: Plan<ClientConfig> = plan!(Client, SCHEMA, ClientConfig::new());
/// ```
///
/// So does a record that is too large for the packets.
///
/// ```compile_fail,E0080
/// # use foretick::*;
/// record! {
///     struct Command { keys: [u32; 40] = uint32().array(40) }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE);
/// const PLAN: Plan<ClientConfig> = plan!(Client, SCHEMA, ClientConfig::new().packet_limit(32));
/// # let block = [0_u64; PLAN.words()];
/// ```
#[macro_export]
macro_rules! plan {
    ($side:ty, $schema:expr, $config:expr $(,)?) => {{
        const __FORETICK_LENGTHS: [usize; 5] = <$side>::outline(&$schema, $config).lengths();
        const __FORETICK_TABLES: $crate::Tables<
            { __FORETICK_LENGTHS[0] },
            { __FORETICK_LENGTHS[1] },
            { __FORETICK_LENGTHS[2] },
            { __FORETICK_LENGTHS[3] },
            { __FORETICK_LENGTHS[4] },
        > = <$side>::outline(&$schema, $config).tables(&$schema);
        const { <$side>::outline(&$schema, $config).plan(&$schema, &__FORETICK_TABLES) }
    }};
}

/// A schema with its settings, checked, sized and laid out by the compiler. A firmware that makes
/// its client or server from one links no code for any of that. [`plan!`] makes it.
#[derive(Clone, Copy)]
pub struct Plan<Config> {
    pub(crate) outline: Outline<Config>,
    pub(crate) compiled: Compiled<'static>,
    /// Only if it has defaults, which a server needs. Otherwise it takes no flash.
    pub(crate) schema: Option<&'static Schema<'static>>,
}

impl<Config> Plan<Config> {
    /// The length of the block that it needs.
    pub const fn words(&self) -> usize {
        self.outline.words as usize
    }
}

/// The part of a plan that is also worked out for a side that is made at run time.
#[derive(Clone, Copy)]
pub struct Outline<Config> {
    pub(crate) hash: u64,
    /// No window is left to work out.
    pub(crate) config: Config,
    pub(crate) uses: Uses,
    pub(crate) sizes: Sizes,
    pub(crate) words: u64,
    pub(crate) packet_limit: usize,
}

/// The steps of [`plan!`]. It takes several because the lengths of arrays must be constants.
impl<Config: Copy> Outline<Config> {
    #[doc(hidden)]
    pub const fn lengths(self) -> [usize; 5] {
        let sizes = &self.sizes;
        [
            sizes.records,
            sizes.cells,
            sizes.nodes(),
            sizes.name_bytes(),
            sizes.radii(),
        ]
    }

    #[doc(hidden)]
    pub const fn tables<
        const RECORDS: usize,
        const CELLS: usize,
        const NODES: usize,
        const NAMES: usize,
        const RADII: usize,
    >(
        self,
        schema: &Schema,
    ) -> Tables<RECORDS, CELLS, NODES, NAMES, RADII> {
        Tables::new(schema, &self.sizes)
    }

    #[doc(hidden)]
    pub const fn plan<
        const RECORDS: usize,
        const CELLS: usize,
        const NODES: usize,
        const NAMES: usize,
        const RADII: usize,
    >(
        self,
        schema: &'static Schema,
        tables: &'static Tables<RECORDS, CELLS, NODES, NAMES, RADII>,
    ) -> Plan<Config> {
        let compiled = tables.compiled(&self.sizes);
        if let Err(error) = check_fit(&compiled, self.packet_limit) {
            fail(&error);
        }
        let needs_schema = self.sizes.is_server && self.uses.has(Uses::DEFAULTS);
        Plan {
            outline: self,
            compiled,
            schema: if needs_schema { Some(schema) } else { None },
        }
    }
}

/// Stops the compiler with the error's text. It cannot format, so the pieces are joined here.
pub(crate) const fn fail(error: &Error) -> ! {
    let pieces: [&[u8]; 5] = match error {
        Error::Schema {
            record,
            field,
            problem,
        } => {
            let dot: &[u8] = if field.padded()[0] == 0 { b"" } else { b"." };
            [
                record.padded(),
                dot,
                field.padded(),
                b" ",
                problem.as_bytes(),
            ]
        }
        Error::Setting { name, expected } => {
            [name.as_bytes(), b" must be ", expected.as_bytes(), b"", b""]
        }
        Error::TooLargeForPacket { record, .. } => {
            let problem = b" is too large for the packet_limit; give it fewer or narrower fields";
            [record.padded(), problem, b"", b"", b""]
        }
        _ => [b"the schema cannot work", b"", b"", b"", b""],
    };
    let mut text = [0; 512];
    let (mut len, mut piece) = (0, 0);
    while piece < pieces.len() {
        let mut rest = pieces[piece];
        while let [byte @ 1..=u8::MAX, more @ ..] = rest {
            text[len] = *byte;
            len += 1;
            rest = more;
        }
        piece += 1;
    }
    match core::str::from_utf8(text.split_at(len).0) {
        Ok(text) => panic!("{}", text),
        Err(_) => panic!("a name in the schema is too long"),
    }
}

#[cfg(feature = "alloc")]
#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Server, ServerConfig, Vec3};

    #[test]
    fn the_compiler_lays_out_what_a_running_program_would() {
        crate::record! {
            struct Input { aim: f32 = angle().latched() }
            struct Item { count: u8 = integer(1, 9) }
            struct Hero {
                pos: Vec3 = vec3().position(),
                bag: heapless::Vec<Item, 3> = record(Item::SHAPE).list(3).watched(),
            }
        }
        const SCHEMA: Schema =
            Schema::new(30, Input::SHAPE).entities(&[Hero::SHAPE.capacity(4).attachable()]);
        const CONFIG: ServerConfig = ServerConfig::small(&SCHEMA, 1, 0);
        const PLAN: Plan<ServerConfig> = plan!(Server, SCHEMA, CONFIG);

        let mut block = alloc::vec![0; PLAN.words()];
        let mut seats: [crate::Seat; 1] = Default::default();
        let mut place = core::mem::MaybeUninit::uninit();
        let planned = Server::planned_in(&PLAN, &mut place, &mut block, &mut seats).unwrap();
        let made = Server::new(&SCHEMA, CONFIG).unwrap();
        let described = [&planned.world.layout, &made.world.layout].map(|layout| {
            let records: &[u8] = bytemuck::cast_slice(layout.records());
            let cells: &[u8] = bytemuck::cast_slice(&layout.cells);
            (
                records,
                cells,
                layout.path(&layout.kinds()[0], 6..=6),
                layout.hash,
            )
        });
        assert_eq!(described[0], described[1]);
        assert_eq!(described[0].2, "bag[1].count");
    }
}
