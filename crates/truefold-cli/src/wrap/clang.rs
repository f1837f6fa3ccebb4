//! Talking to Clang: its version, the jobs that its driver would run, and IR that it reads.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

use truefold::{LLVM_VERSIONS, Module};

pub(super) const ADVICE: &str = "install Clang 19 to 22, as with `apt install clang-22` or `brew install llvm`";

/// The version in what Clang prints about itself, if truefold can work with it. Apple numbers its own apart from LLVM's.
pub(super) fn version(banner: &[u8]) -> Option<u8> {
    let text = String::from_utf8_lossy(banner);
    let (_, number) =
        text.lines().filter(|line| !line.starts_with("Apple")).find_map(|line| line.split_once("clang version "))?;
    number.split('.').next()?.parse().ok().filter(|major| LLVM_VERSIONS.contains(major))
}

/// What the driver says to `-###`.
#[derive(Default, Debug, PartialEq)]
pub(super) struct Plan {
    /// Each program, with its arguments.
    pub jobs: Vec<Vec<OsString>>,
    /// The driver's own warnings.
    pub messages: Vec<u8>,
}

impl Plan {
    /// A job is a line of words in quotes, with a backslash before each `"`, `\` and `$`. `None` if a quote is left open.
    pub fn parse(mut rest: &[u8]) -> Option<Self> {
        const BANNER: [&str; 6] =
            ["Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", "Configuration file: ", " (in-process)"];
        let mut plan = Self::default();
        while !rest.is_empty() {
            let mut job = Vec::new();
            while let Some(quoted) = rest.strip_prefix(b" \"") {
                let (mut bytes, mut word) = (quoted.iter(), Vec::new());
                while let Some(byte) = Some(*bytes.next()?).filter(|&byte| byte != b'"') {
                    word.push(if byte == b'\\' { *bytes.next()? } else { byte });
                }
                job.push(os_string(word)?);
                rest = bytes.as_slice();
            }
            let line;
            (line, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |end| end + 1));
            if !job.is_empty() {
                plan.jobs.push(job);
            } else if version(line).is_none() && !BANNER.iter().any(|start| line.starts_with(start.as_bytes())) {
                plan.messages.extend(line);
            }
        }
        Some(plan)
    }
}

fn os_string(bytes: Vec<u8>) -> Option<OsString> {
    #[cfg(unix)]
    return Some(std::os::unix::ffi::OsStringExt::from_vec(bytes));
    #[cfg(not(unix))]
    String::from_utf8(bytes).ok().map(OsString::from)
}

/// A module as Clang of some version reads it.
pub(super) fn encode(module: Module, version: u8) -> truefold::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match version == *LLVM_VERSIONS.end() {
        true => module.write_bitcode(&mut bytes),
        false => module.write_text_for(version, &mut bytes),
    }?;
    Ok(bytes)
}

/// Runs a program on some input, and keeps what it says on standard error.
pub(super) fn feed(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("it is piped");
    std::thread::scope(|scope| {
        // If it stops reading, its status says why.
        scope.spawn(move || pipe.write_all(input));
        child.wait_with_output()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_keeps_every_byte_of_its_words() {
        let said = b"Debian clang version 19.1.7\nTarget: x\nclang: warning: unused\n (in-process)\n \"/cc\" \"a \\\"b\\\"\n\\$c\\\\\" \"\"\n \"ld\"\n";
        let jobs = vec![["/cc", "a \"b\"\n$c\\", ""].map(OsString::from).to_vec(), vec!["ld".into()]];
        assert_eq!(Plan::parse(said), Some(Plan { jobs, messages: b"clang: warning: unused\n".into() }));
        assert_eq!(Plan::parse(b" \"open"), None);
    }

    #[test]
    fn only_known_versions_count() {
        let banners =
            ["Ubuntu clang version 20.1.2 (1)", "clang version 18.1.0", "Apple clang version 21.0.0", "gcc (GCC) 14"];
        assert_eq!(banners.map(|banner| version(banner.as_bytes())), [Some(20), None, None, None]);
    }
}
