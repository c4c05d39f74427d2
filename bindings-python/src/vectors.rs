//! Vectors and rotations. Arithmetic gives a new value, and takes tuples too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyo3::exceptions::{PyIndexError, PyTypeError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyIterator, PyList, PyTuple, PyType};

/// Those past a value's own are zero.
pub type Numbers = [f64; 4];

/// Where changes to a value's parts go.
pub enum Link {
    Nowhere,
    /// To an entity's field: the entity, the field, and the function that writes one axis of it.
    Field(Py<PyAny>, Py<PyAny>, WriteAxis),
    /// To a function of an axis and a number.
    Call(Py<PyAny>),
}

type WriteAxis = fn(&Bound<PyAny>, &Bound<PyAny>, usize, &Bound<PyAny>) -> PyResult<()>;

/// A few numbers. One that was read from an entity passes changes to its parts on to that entity.
#[pyclass(subclass, frozen, sequence, module = "foretick._core")]
pub struct Parts {
    /// The bits of floats. Unlike pyo3's borrow flag, these cost nothing to read.
    bits: [AtomicU64; 4],
    len: usize,
    link: Link,
}

impl Parts {
    fn new(numbers: Numbers, len: usize, link: Link) -> PyClassInitializer<Self> {
        let bits = numbers.map(|number| number.to_bits().into());
        Self { bits, len, link }.into()
    }

    /// A `Vec2`, a `Vec3` or a `Quat`, by the length.
    pub fn make(py: Python, numbers: Numbers, len: usize, link: Link) -> PyResult<Py<PyAny>> {
        let parts = Self::new(numbers, len, link);
        Ok(match len {
            2 => Py::new(py, parts.add_subclass(Vector).add_subclass(Vec2))?.into_any(),
            3 => Py::new(py, parts.add_subclass(Vector).add_subclass(Vec3))?.into_any(),
            _ => Py::new(py, parts.add_subclass(Quat))?.into_any(),
        })
    }

    fn at(&self, axis: usize) -> f64 {
        f64::from_bits(self.bits[axis].load(Relaxed))
    }

    pub fn numbers(&self) -> Numbers {
        std::array::from_fn(|axis| self.at(axis))
    }

    fn tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.numbers()[..self.len])
    }

    fn set(&self, axis: usize, value: &Bound<PyAny>) -> PyResult<()> {
        let py = value.py();
        match &self.link {
            Link::Nowhere => {}
            Link::Field(entity, field, write) => {
                write(entity.bind(py), field.bind(py), axis, value)?
            }
            Link::Call(function) => _ = function.call1(py, (axis, value))?,
        }
        self.bits[axis].store(value.extract::<f64>()?.to_bits(), Relaxed);
        Ok(())
    }

    /// Another of the same class.
    fn map(&self, py: Python, number: impl Fn(f64, usize) -> f64) -> PyResult<Py<PyAny>> {
        let mut numbers = [0.0; 4];
        (0..self.len).for_each(|axis| numbers[axis] = number(self.at(axis), axis));
        Self::make(py, numbers, self.len, Link::Nowhere)
    }

    fn length(&self) -> f64 {
        dot(self.numbers(), self.numbers()).sqrt()
    }
}

/// The numbers in anything that has so many.
fn operand(given: &Bound<PyAny>, len: usize) -> PyResult<Numbers> {
    if let Ok(parts) = given.cast::<Parts>()
        && parts.get().len == len
    {
        return Ok(parts.get().numbers());
    }
    if given.len().ok() != Some(len) {
        let message = format!("this needs {len} numbers to work with, not {given:?}");
        return Err(PyTypeError::new_err(message));
    }
    let mut numbers = [0.0; 4];
    for (number, item) in numbers[..len].iter_mut().zip(given.try_iter()?) {
        *number = item?.extract()?;
    }
    Ok(numbers)
}

fn dot(a: Numbers, b: Numbers) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cross([x, y, z, _]: Numbers, b: Numbers) -> Numbers {
    [
        y * b[2] - z * b[1],
        z * b[0] - x * b[2],
        x * b[1] - y * b[0],
        0.0,
    ]
}

#[pymethods]
impl Parts {
    /// A value whose changes are told to `on_change`, with their axis.
    #[staticmethod]
    #[pyo3(signature = (parts, on_change=None))]
    fn _of(parts: &Bound<PyTuple>, on_change: Option<Py<PyAny>>) -> PyResult<Py<PyAny>> {
        let len = parts.len().clamp(2, 4);
        let link = on_change.map_or(Link::Nowhere, Link::Call);
        Self::make(parts.py(), operand(parts, len)?, len, link)
    }

    /// The same numbers, tied to no entity.
    fn copy(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.map(py, |part, _| part)
    }

    /// The dot product.
    fn dot(&self, other: &Bound<PyAny>) -> PyResult<f64> {
        Ok(dot(self.numbers(), operand(other, self.len)?))
    }

    fn __reduce__<'py>(
        it: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((it.get_type(), it.get().tuple(it.py())?))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.tuple(py)?.try_iter()
    }

    pub fn __len__(&self) -> usize {
        self.len
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.tuple(index.py())?.as_any().get_item(index)
    }

    fn __setitem__(&self, index: isize, value: &Bound<PyAny>) -> PyResult<()> {
        let len = self.len as isize;
        if !(-len..len).contains(&index) {
            return Err(PyIndexError::new_err(format!(
                "it has {len} parts, and none at {index}"
            )));
        }
        self.set(index.rem_euclid(len) as usize, value)
    }

    fn __eq__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let py = other.py();
        if !(other.is_instance_of::<Self>()
            || other.is_instance_of::<PyTuple>()
            || other.is_instance_of::<PyList>())
        {
            // The other may know, as `pytest.approx` does.
            return Ok(py.NotImplemented());
        }
        let theirs = py.get_type::<PyTuple>().call1((other,))?;
        Ok(self.tuple(py)?.call_method1("__eq__", (theirs,))?.unbind())
    }

    fn __repr__(it: &Bound<Self>) -> PyResult<String> {
        let format = |axis| {
            let part = PyFloat::new(it.py(), it.get().at(axis));
            part.call_method1("__format__", (".6g",))?.extract()
        };
        let parts: PyResult<Vec<String>> = (0..it.get().len).map(format).collect();
        Ok(format!("{}({})", it.get_type().name()?, parts?.join(", ")))
    }
}

/// What `Vec2` and `Vec3` share.
#[pyclass(subclass, frozen, extends = Parts, module = "foretick._core")]
pub struct Vector;

fn parts<'p>(it: &'p Bound<Vector>) -> &'p Parts {
    it.as_super().get()
}

/// Axis by axis. A NumPy array of many vectors is left to do that itself.
fn combine(
    it: &Bound<Vector>,
    other: &Bound<PyAny>,
    number: fn(f64, f64) -> f64,
) -> PyResult<Py<PyAny>> {
    let has_rows = || {
        other
            .getattr("ndim")
            .is_ok_and(|it| it.gt(1).unwrap_or(false))
    };
    if !other.is_instance_of::<Parts>() && !other.is_instance_of::<PyTuple>() && has_rows() {
        return Ok(it.py().NotImplemented());
    }
    let other = operand(other, parts(it).len)?;
    parts(it).map(it.py(), |part, axis| number(part, other[axis]))
}

#[pymethods]
impl Vector {
    /// NumPy takes a vector for an array. Arithmetic that gives as many numbers gives a vector.
    #[pyo3(signature = (ufunc, method, *inputs, **options))]
    fn __array_ufunc__<'py>(
        it: &Bound<'py, Self>,
        ufunc: &Bound<'py, PyAny>,
        method: &str,
        inputs: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        let py = it.py();
        if let Some(options) = options
            && let Some(out) = options.get_item("out")?
            && out
                .cast::<PyTuple>()?
                .iter()
                .any(|it| it.is_instance_of::<Self>())
        {
            return Ok(py.NotImplemented());
        }
        let plain = inputs.iter().map(|input| match input.cast::<Parts>() {
            Ok(parts) => Ok(parts.get().tuple(py)?.into_any()),
            Err(_) => Ok(input),
        });
        let plain = PyTuple::new(py, plain.collect::<PyResult<Vec<_>>>()?)?;
        let result = ufunc.call_method(method, plain, options)?;
        let len = parts(it).len;
        let name: String = ufunc.getattr("__name__")?.extract()?;
        let is_vector = method == "__call__"
            && options.is_none_or(|options| options.is_empty())
            && ["add", "subtract", "multiply"].contains(&name.as_str())
            && result.getattr("shape")?.eq((len,))?;
        if is_vector {
            return Parts::make(py, operand(&result, len)?, len, Link::Nowhere);
        }
        Ok(result.unbind())
    }

    fn __add__(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        combine(it, other, |own, other| own + other)
    }

    fn __radd__(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        // `sum` begins with zero.
        if other.is_instance_of::<PyInt>() && other.eq(0)? {
            return parts(it).copy(it.py());
        }
        Self::__add__(it, other)
    }

    fn __sub__(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        combine(it, other, |own, other| own - other)
    }

    fn __rsub__(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        combine(it, other, |own, other| other - own)
    }

    fn __mul__(it: &Bound<Self>, factor: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let factor: f64 = factor.extract().map_err(|_| {
            PyTypeError::new_err("a vector is multiplied by a number; for two vectors, use dot(), or multiply each axis")
        })?;
        parts(it).map(it.py(), |part, _| part * factor)
    }

    fn __rmul__(it: &Bound<Self>, factor: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        Self::__mul__(it, factor)
    }

    fn __truediv__(it: &Bound<Self>, divisor: f64) -> PyResult<Py<PyAny>> {
        if divisor == 0.0 {
            return Err(PyZeroDivisionError::new_err("a vector was divided by zero"));
        }
        parts(it).map(it.py(), |part, _| part / divisor)
    }

    fn __neg__(it: &Bound<Self>) -> PyResult<Py<PyAny>> {
        parts(it).map(it.py(), |part, _| -part)
    }

    fn __abs__(it: &Bound<Self>) -> f64 {
        parts(it).length()
    }

    fn __bool__(it: &Bound<Self>) -> bool {
        parts(it).numbers() != [0.0; 4]
    }

    /// Its distance from zero.
    fn length(it: &Bound<Self>) -> f64 {
        parts(it).length()
    }

    /// Its distance from another point.
    fn distance(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<f64> {
        let other = operand(other, parts(it).len)?;
        let between = std::array::from_fn(|axis| parts(it).at(axis) - other[axis]);
        Ok(dot(between, between).sqrt())
    }

    /// The same direction at length 1. Zero stays zero.
    fn normalized(it: &Bound<Self>) -> PyResult<Py<PyAny>> {
        let length = parts(it).length();
        Self::__truediv__(it, if length == 0.0 { 1.0 } else { length })
    }

    /// The same direction, no longer than `most`.
    fn limited(it: &Bound<Self>, most: f64) -> PyResult<Py<PyAny>> {
        let length = parts(it).length();
        let factor = if length > most { most / length } else { 1.0 };
        parts(it).map(it.py(), |part, _| part * factor)
    }
}

/// Two numbers. They add to and subtract from vectors, tuples and arrays, and multiply and divide by numbers.
#[pyclass(frozen, extends = Vector, module = "foretick")]
pub struct Vec2;

#[pymethods]
impl Vec2 {
    #[new]
    #[pyo3(signature = (x=0.0, y=0.0), text_signature = "(x=0.0, y=0.0)")]
    fn new(x: f64, y: f64) -> PyClassInitializer<Self> {
        let parts = Parts::new([x, y, 0.0, 0.0], 2, Link::Nowhere);
        parts.add_subclass(Vector).add_subclass(Self)
    }

    /// The unit vector at that angle from the x axis.
    #[classmethod]
    fn from_angle<'py>(class: &Bound<'py, PyType>, radians: f64) -> PyResult<Bound<'py, PyAny>> {
        class.call1((radians.cos(), radians.sin()))
    }

    /// Radians from the x axis, towards the y axis.
    fn angle(it: &Bound<Self>) -> f64 {
        Self::parts(it).at(1).atan2(Self::parts(it).at(0))
    }
}

/// Three numbers. They add to and subtract from vectors, tuples and arrays, and multiply and divide by numbers.
#[pyclass(frozen, extends = Vector, module = "foretick")]
pub struct Vec3;

#[pymethods]
impl Vec3 {
    #[new]
    #[pyo3(signature = (x=0.0, y=0.0, z=0.0), text_signature = "(x=0.0, y=0.0, z=0.0)")]
    fn new(x: f64, y: f64, z: f64) -> PyClassInitializer<Self> {
        let parts = Parts::new([x, y, z, 0.0], 3, Link::Nowhere);
        parts.add_subclass(Vector).add_subclass(Self)
    }

    /// The cross product.
    fn cross(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let product = cross(Self::parts(it).numbers(), operand(other, 3)?);
        Parts::make(it.py(), product, 3, Link::Nowhere)
    }
}

/// A rotation. `a * b` turns by `b`, and then by `a`.
#[pyclass(frozen, extends = Parts, module = "foretick")]
pub struct Quat;

fn product(a: Numbers, b: Numbers) -> Numbers {
    let across = cross(a, b);
    let [x, y, z] = [0, 1, 2].map(|axis| b[axis] * a[3] + a[axis] * b[3] + across[axis]);
    [x, y, z, dot(inverse(a), b)]
}

fn inverse([x, y, z, w]: Numbers) -> Numbers {
    [-x, -y, -z, w]
}

#[pymethods]
impl Quat {
    #[new]
    #[pyo3(signature = (x=0.0, y=0.0, z=0.0, w=1.0), text_signature = "(x=0.0, y=0.0, z=0.0, w=1.0)")]
    fn new(x: f64, y: f64, z: f64, w: f64) -> PyClassInitializer<Self> {
        Parts::new([x, y, z, w], 4, Link::Nowhere).add_subclass(Self)
    }

    /// A turn about `axis`.
    #[classmethod]
    fn from_axis_angle<'py>(
        class: &Bound<'py, PyType>,
        axis: &Bound<PyAny>,
        radians: f64,
    ) -> PyResult<Bound<'py, PyAny>> {
        let axis = operand(axis, 3)?;
        let length = dot(axis, axis).sqrt().max(f64::MIN_POSITIVE);
        let [x, y, z, _] = axis.map(|part| part / length * (radians / 2.0).sin());
        class.call1((x, y, z, (radians / 2.0).cos()))
    }

    fn __mul__(it: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let other = other.cast::<Self>().map_err(|_| {
            PyTypeError::new_err("a Quat is multiplied by a Quat; to turn a vector, use rotate()")
        })?;
        let [a, b] = [Self::parts(it), Self::parts(other)].map(Parts::numbers);
        Parts::make(it.py(), product(a, b), 4, Link::Nowhere)
    }

    /// The opposite turn.
    fn inverse(it: &Bound<Self>) -> PyResult<Py<PyAny>> {
        Parts::make(
            it.py(),
            inverse(Self::parts(it).numbers()),
            4,
            Link::Nowhere,
        )
    }

    /// The vector, turned.
    fn rotate(it: &Bound<Self>, vector: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let turn = Self::parts(it).numbers();
        let [x, y, z, _] = product(product(turn, operand(vector, 3)?), inverse(turn));
        Parts::make(it.py(), [x, y, z, 0.0], 3, Link::Nowhere)
    }
}

/// Gives a class a property for each axis. Its [`Parts`] are reached by the calls after `via`.
macro_rules! axes {
    ($class:ident via $($up:ident).+: $($axis:literal $get:ident $set:ident),+) => {
        impl $class {
            fn parts<'p>(it: &'p Bound<Self>) -> &'p Parts {
                it$(.$up())+.get()
            }
        }

        #[pymethods]
        impl $class {$(
            #[getter]
            fn $get(it: &Bound<Self>) -> f64 {
                Self::parts(it).at($axis)
            }

            #[setter]
            fn $set(it: &Bound<Self>, value: &Bound<PyAny>) -> PyResult<()> {
                Self::parts(it).set($axis, value)
            }
        )+}
    };
}

axes!(Vec2 via as_super.as_super: 0 x set_x, 1 y set_y);
axes!(Vec3 via as_super.as_super: 0 x set_x, 1 y set_y, 2 z set_z);
axes!(Quat via as_super: 0 x set_x, 1 y set_y, 2 z set_z, 3 w set_w);
