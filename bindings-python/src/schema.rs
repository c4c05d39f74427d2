//! A schema from the objects of `_schema.py`.

use foretick::{Audience, Blend, Field, Predict, Shape, field};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{typed, variant};
use crate::errors::Result;

/// A field with the strings that the core's form of it borrows.
struct OwnedField {
    name: String,
    choices: Option<Vec<String>>,
    base: Field<'static>,
    options: Vec<Box<Change>>,
}

type Change = dyn for<'a> Fn(Field<'a>) -> Field<'a> + Send + Sync;

struct OwnedShape {
    name: String,
    fields: Vec<OwnedField>,
    capacity: Option<usize>,
    predict: Option<Predict>,
}

#[pyclass(frozen)]
pub struct Schema {
    tick_rate: u32,
    /// Entities, singletons, messages, effects, and the input.
    groups: Vec<Vec<OwnedShape>>,
}

#[pymethods]
impl Schema {
    #[new]
    fn new(tick_rate: &Bound<PyAny>, groups: Vec<Vec<(String, Bound<PyAny>)>>) -> Result<Self> {
        let groups = groups.into_iter().map(|group| group.into_iter().map(read_shape).collect());
        let schema = Self {
            tick_rate: typed("tick_rate", "a whole number", tick_rate)?,
            groups: groups.collect::<PyResult<_>>()?,
        };
        schema.with(|schema| schema.check())?;
        Ok(schema)
    }
}

impl Schema {
    pub fn records(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    pub fn with<T>(&self, then: impl FnOnce(&foretick::Schema) -> T) -> T {
        let records = || self.groups.iter().flatten();
        let fields = || records().flat_map(|shape| &shape.fields);
        let choices: Vec<Vec<&str>> =
            fields().map(|it| it.choices.iter().flatten().map(String::as_str).collect()).collect();
        let fields: Vec<Field> = fields()
            .zip(&choices)
            .map(|(it, names)| {
                let base = if it.choices.is_some() { field::choice(names) } else { it.base };
                it.options.iter().fold(base.named(&it.name), |field, change| change(field))
            })
            .collect();
        let mut rest = &fields[..];
        let shapes: Vec<Shape> = records()
            .map(|it| {
                let shape = Shape::new(&it.name, rest.split_off(..it.fields.len()).unwrap_or_default());
                let shape = it.capacity.map_or(shape, |capacity| shape.capacity(capacity));
                it.predict.map_or(shape, |who| shape.predict(who))
            })
            .collect();
        let mut rest = &shapes[..];
        let [entities, singletons, messages, effects] =
            [0, 1, 2, 3].map(|group| rest.split_off(..self.groups[group].len()).unwrap_or_default());
        let schema = foretick::Schema::new(self.tick_rate, rest[0]);
        then(&schema.entities(entities).singletons(singletons).messages(messages).effects(effects))
    }
}

fn read_shape((name, kind): (String, Bound<PyAny>)) -> PyResult<OwnedShape> {
    let option = |option| kind.getattr("options")?.call_method1("get", (option,));
    let (fields, label) = (kind.getattr("fields")?.cast_into::<PyDict>()?, format!("{name}'s predict"));
    let predict: Option<String> = typed(&label, "a string", &option("predict")?)?;
    let predictors = [Predict::Owner, Predict::Everyone, Predict::Nobody];
    Ok(OwnedShape {
        fields: fields
            .iter()
            .map(|(key, it)| read_field(&name, key.extract()?, &it))
            .collect::<PyResult<_>>()?,
        capacity: typed(&format!("{name}'s capacity"), "a whole number", &option("capacity")?)?,
        predict: predict.map(|who| variant(&label, &who, &predictors)).transpose()?,
        name,
    })
}

fn read_field(record: &str, name: String, given: &Bound<PyAny>) -> PyResult<OwnedField> {
    let (label, details) = (format!("{record}.{name}"), given.getattr("_details")?);
    let length =
        || typed::<(u16,)>(&format!("{label}'s length"), "a whole number", &details).map(|it| it.0.into());
    let mut choices = None;
    let base = match given.getattr("_type")?.extract::<String>()?.as_str() {
        "boolean" => field::boolean(),
        "button" => field::button(),
        "integer" => {
            let (min, max) = typed(&format!("{label}'s limits"), "whole numbers of 32 bits", &details)?;
            field::integer(min, max)
        }
        "choice" => {
            choices = Some(typed(&format!("{label}'s choices"), "strings", &details)?);
            field::choice(&[])
        }
        "real" => field::real(),
        "vec2" => field::vec2(),
        "vec3" => field::vec3(),
        "angle" => field::angle(),
        "quat" => field::quat(),
        "entity" => field::entity(),
        "text" => field::text(length()?),
        "bytes" => field::bytes(length()?),
        _ => field::root_motion(),
    };
    let lengths: Vec<u16> =
        typed(&format!("{label}'s length"), "at most 65,535", &given.getattr("_lengths")?)?;
    let count = lengths.into_iter().fold(1, |count: u32, length| count.saturating_mul(length.into()));
    let mut options: Vec<Box<Change>> = vec![Box::new(move |it| it.array(count as usize))];
    for (option, value) in given.getattr("_options")?.cast_into::<PyDict>()?.iter() {
        let option: String = option.extract()?;
        options.push(read_option(&format!("{label}'s {option}"), &option, &value)?);
    }
    Ok(OwnedField { name, choices, base, options })
}

fn read_option(label: &str, option: &str, value: &Bound<PyAny>) -> PyResult<Box<Change>> {
    fn change<T: Copy + Send + Sync + 'static>(
        value: T,
        how: for<'a> fn(Field<'a>, T) -> Field<'a>,
    ) -> Box<Change> {
        Box::new(move |field| how(field, value))
    }
    let (number, name) = (|| typed(label, "a number", value), || typed::<String>(label, "a string", value));
    let blends = [Blend::Linear, Blend::Hermite, Blend::Angle, Blend::Slerp, Blend::Step];
    let audiences = [Audience::All, Audience::Owner, Audience::Server];
    Ok(match option {
        "precision" => change(number()?, |it, step| it.precision(step)),
        "watch_precision" => change(number()?, |it, step| it.watch_precision(step)),
        "tolerance" => change(number()?, |it, difference| it.tolerance(difference)),
        "range" => change(typed(label, "two numbers", value)?, |it, [min, max]: [f32; 2]| it.range(min, max)),
        "blend" => change(variant(label, &name()?, &blends)?, |it, blend| it.blend(blend)),
        "audience" => change(variant(label, &name()?, &audiences)?, |it, who| it.audience(who)),
        _ if !typed::<bool>(label, "True or False", value)? => Box::new(|it| it),
        "latched" => Box::new(|it| it.latched()),
        "watched" => Box::new(|it| it.watched()),
        _ => Box::new(|it| it.position()),
    })
}
