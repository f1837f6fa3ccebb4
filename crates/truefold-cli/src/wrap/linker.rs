//! truefold as rustc's linker: it optimizes the program, has Clang compile it in parts, and calls the real linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Mutex, mpsc};

use truefold::{Error, LLVM_VERSIONS, Module};

use super::cargo::{CLANG, CLANG_VERSION};
use super::threads::Jobs;
use super::{cannot_run, clang, exit_code, starts_with};
use crate::{Failure, temporary};

/// The linker that rustc would have run. Only a rustc that is to run truefold in its place has this set.
pub(super) const REAL_LINKER: &str = "TRUEFOLD_REAL_LINKER";
/// The level of optimization, such as `O3`.
pub(super) const LEVEL: &str = "TRUEFOLD_LEVEL";

/// The parts depend on the program alone, and not on the machine, so that every build gives the same bytes.
const PART_INSTRUCTIONS: usize = 25_000;
const MAX_PARTS: usize = 32;

pub(super) fn run(args: &[OsString]) -> Result<ExitCode, Failure> {
    let (jobs, args) = (Jobs::inherit(), expand(args)?);
    let setting = |name| {
        std::env::var_os(name).ok_or_else(|| Failure::new(format!("{name} is not set, though {REAL_LINKER} is")))
    };
    let scratch = temporary::Folder::new()?;
    let backend = Backend {
        clang: setting(CLANG)?,
        version: setting(CLANG_VERSION)?.to_string_lossy().parse()?,
        level: setting(LEVEL)?.to_string_lossy().into_owned(),
        drops_debug_info: args.iter().any(|word| word == "-Wl,--strip-debug" || word == "-Wl,--strip-all"),
        jobs,
    };
    let mut linker = Command::new(setting(REAL_LINKER)?);
    for (position, word) in args.iter().enumerate().filter(|(_, word)| !starts_with(word, "-Wl,-plugin-opt")) {
        let is_input =
            Path::new(word).extension().is_some_and(|it| it == "o") && (position == 0 || args[position - 1] != "-o");
        match is_input.then(|| std::fs::read(word).ok()).flatten().filter(|bytes| truefold::is_bitcode(bytes)) {
            Some(bitcode) => {
                let objects = backend.compile(bitcode, &scratch.path().join(position.to_string()));
                linker.args(objects.map_err(|why| Failure::new(format!("{}: {why}", word.display())))?)
            }
            None => linker.arg(word),
        };
    }
    linker.env_remove(REAL_LINKER).status().map(exit_code).map_err(|error| cannot_run(&linker, &error))
}

/// rustc passes a long command line as one file, with a line for each argument and a backslash before a space.
fn expand(args: &[OsString]) -> std::io::Result<Vec<OsString>> {
    let [only] = args else { return Ok(args.to_vec()) };
    let Some(file) = only.to_str().and_then(|word| word.strip_prefix('@')) else { return Ok(args.to_vec()) };
    Ok(crate::spelling::words_of(&std::fs::read_to_string(file)?))
}

struct Backend {
    clang: OsString,
    version: u8,
    level: String,
    drops_debug_info: bool,
    jobs: Jobs,
}

impl Backend {
    /// Returns the object files, whose names begin with `stem`.
    fn compile(&self, bitcode: Vec<u8>, stem: &Path) -> Result<Vec<PathBuf>, String> {
        let module = self.jobs.take().install(|| {
            let mut module = Module::read(bitcode).map_err(|error| error.to_string())?;
            if self.drops_debug_info {
                module.strip_debug_info();
            }
            // As rustc would, this merges functions. Before inlining, that would give a second caller to many that have one.
            let passes = format!("default<{}>,mergefunc", self.level);
            super::optimize(&mut module, &passes, Vec::new()).map(|()| module)
        })?;
        let size: usize = module.inspect(|f| f.insts().len()).into_iter().sum();
        let count = size.div_ceil(PART_INSTRUCTIONS).next_multiple_of(2).clamp(1, MAX_PARTS);
        let target = format!("--target={}", module.target());
        let threads = self.jobs.take();
        let (sender, receiver) = mpsc::sync_channel::<(PathBuf, Vec<u8>)>(count);
        let (receiver, mut objects) = (Mutex::new(receiver), Vec::new());
        let next = || receiver.lock().expect("no thread panics").recv().ok();
        std::thread::scope(|scope| {
            let work =
                || std::iter::from_fn(next).try_for_each(|(object, part)| self.assemble(&part, &target, &object));
            let workers: Vec<_> = (0..threads.count).map(|_| scope.spawn(work)).collect();
            let send = |bitcode: Vec<u8>| {
                objects.push(stem.with_extension(format!("{}.o", objects.len())));
                let is_current = self.version == *LLVM_VERSIONS.end();
                let bytes = if is_current { bitcode } else { clang::encode(Module::read(bitcode)?, self.version)? };
                sender.send((objects[objects.len() - 1].clone(), bytes)).map_err(Error::custom)
            };
            let sent = threads.install(|| module.into_parts(count, send).map_err(|error| error.to_string()));
            drop(sender);
            workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics")).and(sent)
        })?;
        Ok(objects)
    }

    fn assemble(&self, part: &[u8], target: &str, object: &Path) -> Result<(), String> {
        let mut command = Command::new(&self.clang);
        command.args([
            "-c",
            "-x",
            "ir",
            "-",
            target,
            "-w",
            "-Xclang",
            "-disable-llvm-passes",
            "-fPIC",
            "-ffunction-sections",
            "-fdata-sections",
        ]);
        let done = clang::feed(command.arg(format!("-{}", self.level)).arg("-o").arg(object), part)
            .map_err(|error| error.to_string())?;
        let complaint = || format!("{} failed: {}", self.clang.display(), String::from_utf8_lossy(&done.stderr).trim());
        if done.status.success() { Ok(()) } else { Err(complaint()) }
    }
}
