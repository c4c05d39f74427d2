//! One logging macro for `log` and for defmt, and one for recordings. Without their features they cost nothing.

macro_rules! log {
    ($level:ident, $text:literal $(, $value:expr)*) => {{
        #[cfg(feature = "log")]
        ::log::$level!(target: "foretick", $text $(, $value)*);
        #[cfg(feature = "defmt")]
        defmt::$level!($text $(, $value)*);
        #[cfg(not(any(feature = "log", feature = "defmt")))]
        let _ = ($(&$value,)*);
    }};
}
pub(crate) use log;

/// Tells a server's or a client's recording of something, if it has one that is running.
macro_rules! journal {
    ($side:expr, $method:ident($($argument:expr),*)) => {
        #[cfg(feature = "record")]
        if let Some(mut journal) = $side.journal.take_if(|journal| journal.is_running()) {
            journal.$method($side $(, $argument)*);
            $side.journal = Some(journal);
        }
    };
}
pub(crate) use journal;
