//! A line on the terminal that shows how far long work has come.

use std::io::{IsTerminal, Write, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(100);
/// Goes to the start of the line, and clears it.
const CLEAR: &str = "\r\x1b[K";

/// Counts the functions of one stage. The line goes when this is dropped.
pub struct Progress {
    heading: String,
    total: usize,
    /// The functions that are done, when the line may next be drawn, and whether it has been. `None` with no terminal.
    state: Option<Mutex<(usize, Instant, bool)>>,
}

impl Progress {
    pub fn new(start: Instant, heading: String, total: usize) -> Self {
        Self { heading, total, state: stderr().is_terminal().then(|| Mutex::new((0, start + PATIENCE, false))) }
    }

    pub fn advance(&self) {
        let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::lock) else { return };
        let (done, now) = (state.0 + 1, Instant::now());
        *state = if now < state.1 {
            (done, state.1, state.2)
        } else {
            _ = write!(stderr(), "{CLEAR}{}: {done} of {} functions", self.heading, self.total);
            (done, now + INTERVAL, true)
        };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Ok((.., true))) = self.state.take().map(Mutex::into_inner) {
            _ = write!(stderr(), "{CLEAR}");
        }
    }
}
