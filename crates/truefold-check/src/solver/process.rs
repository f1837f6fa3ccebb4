//! A running solver, which may die or hang at any time.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Instant;
use std::{io, thread};

/// The line that the solver is asked to print after each reply.
const END: &str = "end-of-reply";
/// The most bytes of one reply.
const MAX_REPLY: u64 = 1 << 26;

/// Why there was no reply.
pub enum Silence {
    Died,
    Hung,
}

/// Threads do the reading and the writing, so that neither can block past a deadline.
pub struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
}

impl Process {
    /// Starts a solver that takes Z3's command line.
    pub fn start(program: &Path) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(["-in", "-smt2", "-memory:4096"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn()?;
        let mut input = child.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (requests, to_write) = channel::<String>();
        let (read, replies) = channel();
        thread::spawn(move || to_write.iter().try_for_each(|text| input.write_all(text.as_bytes())));
        thread::spawn(move || while read_reply(&mut output).is_some_and(|reply| read.send(reply).is_ok()) {});
        Ok(Self { child, requests, replies })
    }

    /// Sends commands, and waits for all that they print.
    pub fn ask(&mut self, commands: &str, deadline: Instant) -> Result<String, Silence> {
        self.requests.send(format!("{commands}\n(echo \"{END}\")\n")).map_err(|_| Silence::Died)?;
        self.replies.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(|error| match error {
            RecvTimeoutError::Timeout => Silence::Hung,
            RecvTimeoutError::Disconnected => Silence::Died,
        })
    }
}

fn read_reply(output: &mut impl BufRead) -> Option<String> {
    let mut reply = String::new();
    for line in output.take(MAX_REPLY).lines() {
        let line = line.ok()?;
        if line.trim().trim_matches('"') == END {
            return Some(reply);
        }
        reply += &line;
        reply.push('\n');
    }
    None
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
