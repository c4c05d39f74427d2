//! Passes the core's log lines to Python's `logging`.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

struct Forwarder(Py<PyAny>);

impl log::Log for Forwarder {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let level = if record.level() <= log::Level::Info {
            20
        } else {
            10
        };
        Python::attach(|py| {
            let logger = self.0.bind(py);
            let logged = logger
                .call_method1("isEnabledFor", (level,))
                .and_then(|is_enabled| {
                    if is_enabled.is_truthy()? {
                        logger.call_method1("log", (level, "%s", record.args().to_string()))?;
                    }
                    Ok(())
                });
            match logged {
                // Ctrl-C landed in the logger's code. It is raised again once the core has
                // returned.
                Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => {
                    _ = py
                        .import("_thread")
                        .and_then(|thread| thread.call_method0("interrupt_main"));
                }
                Err(error) => error.write_unraisable(py, Some(logger)),
                Ok(()) => {}
            }
        });
    }

    fn flush(&self) {}
}

/// Lines go to the logger "foretick". None is above INFO, so nothing shows until the program asks
/// for it.
pub fn install(py: Python) -> PyResult<()> {
    let logger = py
        .import("logging")?
        .call_method1("getLogger", ("foretick",))?;
    if log::set_logger(Box::leak(Box::new(Forwarder(logger.unbind())))).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
    Ok(())
}
