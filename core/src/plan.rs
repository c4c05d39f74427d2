//! All that can be known of a client or a server before it is made.

use crate::Error;
use crate::schema::{Schema, Sizes, Uses};

/// A schema with its settings, checked and sized by the compiler. A firmware that makes its client or
/// server from a `const` one links no code for that.
///
/// ```
/// use foretick::{Client, ClientConfig, Plan, Schema, Vec2, record};
///
/// record! {
///     struct Command { thrust: Vec2 = vec2() }
///     struct Ship { pos: Vec2 = vec2() }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE.capacity(8)]);
/// const PLAN: Plan<ClientConfig> = Client::plan(&SCHEMA, ClientConfig::small(&SCHEMA, 200_000));
///
/// let mut block = [0; PLAN.words()];
/// let client = Client::planned_in(&PLAN, &mut block)?;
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
/// const PLAN: Plan<ClientConfig> = Client::plan(&SCHEMA, ClientConfig::new());
/// let block = [0_u64; PLAN.words()];
/// ```
#[derive(Clone, Copy)]
pub struct Plan<'s, Config> {
    pub(crate) schema: &'s Schema<'s>,
    pub(crate) hash: u64,
    /// No window is left to work out.
    pub(crate) config: Config,
    pub(crate) uses: Uses,
    pub(crate) sizes: Sizes,
    pub(crate) words: u64,
}

impl<Config> Plan<'_, Config> {
    /// The length of the block that it needs.
    pub const fn words(&self) -> usize {
        self.words as usize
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
