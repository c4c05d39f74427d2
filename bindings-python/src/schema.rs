//! A schema from the objects of `_schema.py`.

use foretick::Predict;
use foretick::raw::{FIELD_OPTIONS, FieldType, Form, Group, KindOptions, Named, OwnedSchema};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{one_of, typed};
use crate::errors::Result;

#[pyclass(frozen)]
pub struct Schema(pub OwnedSchema);

#[pymethods]
impl Schema {
    /// `groups` has the names and records of each group, in the core's order.
    #[new]
    fn new(tick_rate: &Bound<PyAny>, groups: Vec<Vec<(String, Bound<PyAny>)>>) -> Result<Self> {
        let mut schema = OwnedSchema::new(typed("tick_rate", "a whole number", tick_rate)?);
        for (group, records) in Group::ALL.into_iter().zip(groups) {
            records.iter().try_for_each(|(name, kind)| add_record(&mut schema, group, name, kind))?;
        }
        schema.with(|schema| schema.check())?;
        Ok(Self(schema))
    }
}

fn add_record(schema: &mut OwnedSchema, group: Group, name: &str, kind: &Bound<PyAny>) -> PyResult<()> {
    let option = |option| kind.getattr("options")?.call_method1("get", (option,));
    let label = format!("{name}'s predict");
    let predict: Option<String> = typed(&label, "a string", &option("predict")?)?;
    let capacity = typed(&format!("{name}'s capacity"), "a whole number", &option("capacity")?)?;
    let flag = |flag| typed::<Option<bool>>(&format!("{name}'s {flag}"), "True or False", &option(flag)?);
    let options = KindOptions {
        capacity,
        predict: predict.map(|who| one_of(&label, &who, Predict::NAMES)).transpose()?,
        predict_within: typed(&format!("{name}'s predict_within"), "a number", &option("predict_within")?)?,
        attachable: flag("attachable")?.unwrap_or(false),
        outlives_owner: flag("outlives_owner")?.unwrap_or(false),
    };
    schema.add_record(group, name, options);
    let fields = kind.getattr("fields")?.cast_into::<PyDict>()?;
    fields.iter().try_for_each(|(field, given)| add_field(schema, name, field.extract()?, &given))
}

fn add_field(schema: &mut OwnedSchema, record: &str, name: &str, given: &Bound<PyAny>) -> PyResult<()> {
    let label = |what: &str| format!("{record}.{name}'s {what}");
    let of: String = given.getattr("_type")?.extract()?;
    let details = given.getattr("_details")?;
    let (numbers, choices) = match details.len()? {
        _ if of == "choice" => ([0; 2], typed(&label("choices"), "strings", &details)?),
        0 => ([0; 2], Vec::new()),
        1 => ([typed::<[u16; 1]>(&label("length"), "a whole number", &details)?[0].into(), 0], Vec::new()),
        _ => (
            typed::<[i32; 2]>(&label("limits"), "whole numbers of 32 bits", &details)?.map(i64::from),
            Vec::new(),
        ),
    };
    let field = schema.add_field(name, one_of(&label("type"), &of, FieldType::NAMES)?, numbers, choices);
    for length in typed::<Vec<u16>>(&label("length"), "at most 65,535", &given.getattr("_lengths")?)? {
        *field = field.array(length.into());
    }
    let options = given.getattr("_options")?.cast_into::<PyDict>()?;
    for (option, form) in FIELD_OPTIONS {
        let (Some(value), label) = (options.get_item(option)?, label(option)) else { continue };
        *field = match form {
            Form::Flag(set) if typed(&label, "True or False", &value)? => set(*field),
            Form::Flag(_) => *field,
            Form::Number(set) => set(*field, typed(&label, "a number", &value)?),
            Form::Range(set) => {
                typed(&label, "two numbers", &value).map(|[min, max]: [f32; 2]| set(*field, min, max))?
            }
            Form::OneOf(names, set) => {
                set(*field, one_of(&label, &typed::<String>(&label, "a string", &value)?, names)?)
            }
        };
    }
    Ok(())
}
