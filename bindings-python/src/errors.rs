//! The core's errors as the exceptions of `_errors.py`.

use std::fmt::Display;

use foretick::Error;
use foretick::raw::{ErrorClass, Named};
use foretick::udp::UdpError;
use pyo3::prelude::*;
use pyo3::types::PyType;

pub fn raise(class: &str, message: impl Display) -> PyErr {
    Python::attach(|py| {
        let class = py
            .import("foretick._errors")?
            .getattr(class)?
            .cast_into::<PyType>()?;
        Ok(PyErr::from_type(class, message.to_string()))
    })
    .unwrap_or_else(|failure| failure)
}

pub fn invalid(name: &str, expected: impl Display, value: impl Display) -> PyErr {
    raise(
        "InvalidValueError",
        format_args!("{name} must be {expected}, not {value}"),
    )
}

/// An exception on its way out, which `?` can make from the core's errors too.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(raise(ErrorClass::from(&error).name(), error))
    }
}

impl From<UdpError> for Failure {
    fn from(error: UdpError) -> Self {
        match error {
            UdpError::Io(error) => Self(error.into()),
            UdpError::Engine(error) => error.into(),
            other => Self(raise("ForetickError", other)),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
