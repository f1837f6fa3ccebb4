//! The flags that choose the solver.

use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args, Clone)]
#[group(id = "solving")]
pub struct Flags {
    /// The SMT solver to run, such as Z3, or none
    #[arg(long, value_name = "PATH", default_value = "z3")]
    solver: PathBuf,
    /// The solver's time for one query
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    pub timeout: Duration,
}

impl Flags {
    pub fn program(&self) -> Option<PathBuf> {
        Some(self.solver.clone()).filter(|solver| solver.as_os_str() != "none")
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 1000000")
}
