//! A schema from the objects of `_schema.py`.

use foretick::Predict;
use foretick::raw::{
    self, FIELD_OPTIONS, FieldType, Form, Group, KindOptions, LAYERS, Named, OwnedField,
    OwnedSchema,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{one_of, row, typed};
use crate::errors::{Result, raise};

#[pyclass(frozen)]
pub struct Schema(pub OwnedSchema);

#[pymethods]
impl Schema {
    /// `groups` has the names and records of each group, in the core's order.
    #[new]
    fn new(tick_rate: &Bound<PyAny>, groups: Vec<Vec<(String, Bound<PyAny>)>>) -> Result<Self> {
        let mut schema = OwnedSchema::new(typed("tick_rate", "a whole number", tick_rate)?);
        for (group, records) in Group::ALL.into_iter().zip(groups) {
            records
                .iter()
                .try_for_each(|(name, kind)| add_record(&mut schema, group, name, kind))?;
        }
        schema.with(|schema| schema.check())?;
        Ok(Self(schema))
    }

    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        OwnedSchema::from_json(text)
            .map(Self)
            .map_err(|error| raise("SchemaError", error))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn changes_since(&self, earlier: &Self) -> Result<Vec<String>> {
        let changes = earlier
            .0
            .with(|earlier| self.0.with(|later| later.changes_since(earlier)))?;
        Ok(changes.iter().map(ToString::to_string).collect())
    }

    /// The document in a save.
    #[staticmethod]
    fn saved(save: &[u8]) -> Result<&str> {
        Ok(foretick::saved_schema(save)?)
    }

    fn hash(&self) -> Result<u64> {
        Ok(self.0.hash()?)
    }
}

/// The cells of a field's element before anything is written. It must not be a record.
#[pyfunction]
pub fn blank(label: &str, field: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    Ok(row(
        &raw::blank(&read_field(label, "", field)?.field).collect::<Vec<_>>()
    ))
}

fn add_record(
    schema: &mut OwnedSchema,
    group: Group,
    name: &str,
    kind: &Bound<PyAny>,
) -> PyResult<()> {
    let option = |option| kind.getattr("options")?.call_method1("get", (option,));
    let label = format!("{name}'s predict");
    let predict: Option<String> = typed(&label, "a string", &option("predict")?)?;
    let capacity = typed(
        &format!("{name}'s capacity"),
        "a whole number",
        &option("capacity")?,
    )?;
    let flag =
        |flag| typed::<Option<bool>>(&format!("{name}'s {flag}"), "True or False", &option(flag)?);
    let options = KindOptions {
        capacity,
        predict: predict
            .map(|who| one_of(&label, &who, Predict::NAMES))
            .transpose()?,
        predict_within: typed(
            &format!("{name}'s predict_within"),
            "a number",
            &option("predict_within")?,
        )?,
        attachable: flag("attachable")?.unwrap_or(false),
        outlives_owner: flag("outlives_owner")?.unwrap_or(false),
        unreliable: flag("unreliable")?.unwrap_or(false),
    };
    schema.add_record(group, name, options);
    *schema.fields_mut() = read_fields(name, &kind.getattr("fields")?)?;
    Ok(())
}

fn read_fields(owner: &str, fields: &Bound<PyAny>) -> PyResult<Vec<OwnedField>> {
    let read = |(key, given): (Bound<PyAny>, Bound<PyAny>)| {
        let path = format!("{owner}.{key}");
        let name = given
            .getattr("_options")?
            .call_method1("get", ("name", key))?;
        read_field(
            &path,
            &typed::<String>(&format!("{path}'s name"), "a string", &name)?,
            &given,
        )
    };
    fields.cast::<PyDict>()?.iter().map(read).collect()
}

fn read_field(path: &str, name: &str, given: &Bound<PyAny>) -> PyResult<OwnedField> {
    let label = |what: &str| format!("{path}'s {what}");
    let of: String = given.getattr("_type")?.extract()?;
    let details = given.getattr("_details")?;
    let (numbers, choices) = match details.len()? {
        _ if of == "choice" => ([0; 2], typed(&label("choices"), "strings", &details)?),
        0 => ([0; 2], Vec::new()),
        1 => (
            [
                typed::<[u32; 1]>(&label("length"), "a whole number", &details)?[0].into(),
                0,
            ],
            Vec::new(),
        ),
        _ => (
            typed::<[i32; 2]>(
                &label("limits"),
                "whole numbers of 32 bits, unless it is a uint32() or an int64()",
                &details,
            )?
            .map(i64::from),
            Vec::new(),
        ),
    };
    let mut owned = OwnedField::new(
        name,
        one_of(&label("type"), &of, FieldType::NAMES)?,
        numbers,
    );
    owned.choices = choices;
    owned.members = read_fields(path, &given.getattr("_members")?)?;
    owned.type_name = given.getattr("_type_name")?.extract()?;
    let field = &mut owned.field;
    let layers: Vec<(String, usize)> = typed(
        &label("length"),
        "a whole number",
        &given.getattr("_layers")?,
    )?;
    for (sort, length) in layers.into_iter().rev() {
        *field = LAYERS[one_of(&label("layer"), &sort, &LAYERS.map(|(sort, ..)| sort))?].2(
            *field, length,
        );
    }
    let options = given.getattr("_options")?.cast_into::<PyDict>()?;
    for (option, form) in FIELD_OPTIONS {
        let (Some(value), label) = (options.get_item(option)?, label(option)) else {
            continue;
        };
        *field = match form {
            Form::Flag(set) if typed(&label, "True or False", &value)? => set(*field),
            Form::Flag(_) => *field,
            Form::Number(set) => set(*field, typed(&label, "a number", &value)?),
            Form::Axes(set) => {
                let expected = "a number, or one for each axis of a vector";
                let axes = match value.extract::<f32>() {
                    Ok(number) => Some([number; 3]),
                    Err(_) => field.axes(&typed::<Vec<f32>>(&label, expected, &value)?),
                };
                set(
                    *field,
                    axes.ok_or_else(|| crate::errors::invalid(&label, expected, &value))?,
                )
            }
            Form::Range(set) => typed(&label, "two numbers", &value)
                .map(|[min, max]: [f32; 2]| set(*field, min, max))?,
            Form::OneOf(names, set) => set(
                *field,
                one_of(&label, &typed::<String>(&label, "a string", &value)?, names)?,
            ),
        };
    }
    Ok(owned)
}
