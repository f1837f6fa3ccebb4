//! A line on the terminal that shows how far long work has come.

use std::io::{IsTerminal, Write, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use truefold::passes::{Listener, Progress};

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(100);
/// Goes to the start of the line, and clears it.
const CLEAR: &str = "\r\x1b[K";

/// Does some work, and gives it a listener if there is a terminal. The line goes when the work ends.
pub fn shown<T>(work: impl FnOnce(Option<Listener<'_>>) -> T) -> T {
    // When the line may next be drawn, and whether it has been.
    let state = Mutex::new((Instant::now() + PATIENCE, false));
    let show = |Progress { stage, done, total, .. }| {
        let (mut state, now) = (state.lock().expect("no thread panics"), Instant::now());
        if now >= state.0 {
            let heading = stage.map(|(stage, stages)| format!("stage {stage} of {stages}: ")).unwrap_or_default();
            _ = write!(stderr(), "{CLEAR}{heading}{done} of {total}");
            *state = (now + INTERVAL, true);
        }
    };
    let result = work(stderr().is_terminal().then_some(&show));
    if state.into_inner().is_ok_and(|(_, is_drawn)| is_drawn) {
        _ = write!(stderr(), "{CLEAR}");
    }
    result
}
