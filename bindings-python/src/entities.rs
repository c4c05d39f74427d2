//! An entity's fields as attributes. Numbers, choices and vectors are read and written here. Any other
//! field, and a value that is not plainly right, is left to the Python class `Entity`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use foretick::{Entity, raw};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::engine::Engine;
use crate::errors::Result;
use crate::vectors::{Link, Parts};

/// The base of the Python class `Entity`.
#[pyclass(subclass, frozen, module = "foretick._core")]
pub struct Handle {
    #[pyo3(get, name = "_record")]
    record: Py<PyAny>,
    engine: Py<Engine>,
    number: usize,
    /// Each field's [`Access`], by its name.
    accesses: Py<PyDict>,
    is_drawn: bool,
    id: AtomicU32,
}

impl Handle {
    fn read(&self, py: Python, cell: usize, words: &mut [i32]) -> Result<()> {
        let mut engine = self.engine.try_borrow_mut(py).map_err(PyErr::from)?;
        let index = engine.index(self.is_drawn, self.number, self._id())?;
        let slots = engine.columns[self.number].slots;
        let columns = engine.column(self.is_drawn, self.number, cell)?;
        for (at, word) in words.iter_mut().enumerate() {
            *word = columns[index + at * slots];
        }
        Ok(())
    }

    fn write(&self, py: Python, cell: usize, words: &[i32]) -> Result<()> {
        let mut engine = self.engine.try_borrow_mut(py).map_err(PyErr::from)?;
        let index = engine.index(false, self.number, self._id())?;
        raw::require_writable(engine.world(), Entity::from_bits(self._id()))?;
        let slots = engine.columns[self.number].slots;
        let columns = engine.column_mut(self.number, cell);
        for (at, &word) in words.iter().enumerate() {
            columns[index + at * slots] = word;
        }
        Ok(())
    }
}

#[pymethods]
impl Handle {
    #[new]
    #[classmethod]
    fn new(class: &Bound<pyo3::types::PyType>, record: Bound<PyAny>, id: u32) -> PyResult<Self> {
        let py = class.py();
        Ok(Self {
            engine: record.getattr(pyo3::intern!(py, "core"))?.extract()?,
            number: record.getattr(pyo3::intern!(py, "number"))?.extract()?,
            accesses: record.getattr(pyo3::intern!(py, "accesses"))?.extract()?,
            is_drawn: class.getattr(pyo3::intern!(py, "_IS_DRAWN"))?.extract()?,
            record: record.unbind(),
            id: id.into(),
        })
    }

    #[getter]
    fn _id(&self) -> u32 {
        self.id.load(Relaxed)
    }

    /// For a predicted spawn that the server has confirmed.
    fn _take_id(&self, id: u32) {
        self.id.store(id, Relaxed);
    }

    fn _get(&self, py: Python, cell: usize, cells: usize) -> Result<Vec<u8>> {
        let mut words = vec![0; cells];
        self.read(py, cell, &mut words)?;
        Ok(crate::convert::row(&words))
    }

    fn _put(&self, py: Python, cell: usize, cells: &[u8]) -> Result<()> {
        self.write(py, cell, &crate::convert::words(cells))
    }

    fn __setattr__(it: &Bound<Self>, name: &Bound<PyString>, value: &Bound<PyAny>) -> Result<()> {
        let Some(access) = it.get().accesses.bind(it.py()).get_item(name)? else {
            it.call_method1("_set_other", (name, value))?;
            return Ok(());
        };
        let access = access.cast::<Access>().map_err(PyErr::from)?;
        access.get().set(it, value)
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.record)
    }
}

enum Form {
    Real,
    Integer,
    /// One of these, by its index.
    Choice(Py<PyTuple>),
    Vector(usize),
    Other,
}

/// One field of a kind, as an attribute of its entities' class.
#[pyclass(frozen, module = "foretick._core")]
pub struct Access {
    cell: usize,
    form: Form,
    codec: Py<PyAny>,
}

/// About the largest `f32`.
pub const MOST_REAL: f64 = 3.4e38;

fn word_of(number: f64) -> Option<i32> {
    (number.abs() <= MOST_REAL).then(|| (number as f32).to_bits() as i32)
}

fn number_of(word: i32) -> f64 {
    f32::from_bits(word as u32).into()
}

impl Access {
    /// The words for a value that is plainly right, and how many they are.
    fn words_of(&self, value: &Bound<PyAny>) -> Option<([i32; 4], usize)> {
        let word = match &self.form {
            Form::Real => word_of(value.extract().ok()?)?,
            Form::Integer => value.extract().ok()?,
            Form::Choice(values) => {
                values.bind(value.py()).iter().position(|it| it.is(value))? as i32
            }
            &Form::Vector(len) => {
                let parts = value.cast::<Parts>().ok()?.get();
                let [x, y, z, w] = parts.numbers().map(word_of);
                return (parts.__len__() == len).then_some(([x?, y?, z?, w?], len));
            }
            Form::Other => return None,
        };
        Some(([word; 4], 1))
    }

    fn set(&self, entity: &Bound<Handle>, value: &Bound<PyAny>) -> Result<()> {
        match self.words_of(value).filter(|_| !entity.get().is_drawn) {
            Some((words, len)) => entity.get().write(value.py(), self.cell, &words[..len])?,
            None => _ = entity.call_method1("_write_by_codec", (self.cell, &self.codec, value))?,
        }
        Ok(())
    }
}

fn write_axis(
    entity: &Bound<PyAny>,
    access: &Bound<PyAny>,
    axis: usize,
    value: &Bound<PyAny>,
) -> PyResult<()> {
    let py = value.py();
    let handle = entity.cast::<Handle>()?.get();
    let access = access.cast::<Access>()?.get();
    let cell = access.cell + axis;
    match value.extract().ok().and_then(word_of) {
        Some(word) if !handle.is_drawn => handle.write(py, cell, &[word])?,
        _ => {
            _ = entity.call_method1(
                "_write_by_codec",
                (cell, access.codec.getattr(py, "axis")?, value),
            )?
        }
    }
    Ok(())
}

#[pymethods]
impl Access {
    #[new]
    fn new(cell: usize, codec: Bound<PyAny>) -> PyResult<Self> {
        let form = match codec.getattr("form")?.extract::<String>()?.as_str() {
            "real" => Form::Real,
            "integer" => Form::Integer,
            "choice" => Form::Choice(codec.getattr("values")?.extract()?),
            "vector" => Form::Vector(codec.getattr("cells")?.extract()?),
            _ => Form::Other,
        };
        let codec = codec.unbind();
        Ok(Self { cell, form, codec })
    }

    fn __get__(
        it: &Bound<Self>,
        entity: &Bound<PyAny>,
        _class: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let py = it.py();
        let Ok(handle) = entity.cast::<Handle>() else {
            return it.into_py_any(py);
        };
        let Self { cell, form, codec } = it.get();
        let len = match *form {
            Form::Other => {
                return Ok(entity
                    .call_method1("_read_by_codec", (cell, codec))?
                    .unbind());
            }
            Form::Vector(len) => len,
            _ => 1,
        };
        let mut words = [0; 4];
        handle.get().read(py, *cell, &mut words[..len])?;
        match form {
            Form::Real => number_of(words[0]).into_py_any(py),
            Form::Choice(values) => Ok(values.bind(py).get_item(words[0] as usize)?.unbind()),
            Form::Vector(_) => {
                let field = it.clone().into_any().unbind();
                let link = Link::Field(entity.clone().unbind(), field, write_axis);
                Parts::make(py, words.map(number_of), len, link)
            }
            _ => words[0].into_py_any(py),
        }
    }

    /// With this, Python does not first look for the name in the entity's `__dict__`.
    fn __set__(&self, entity: &Bound<Handle>, value: &Bound<PyAny>) -> Result<()> {
        self.set(entity, value)
    }
}
