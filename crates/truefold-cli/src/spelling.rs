//! opt's way of spelling flags, put into clap's.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;

/// Gives each long flag two dashes and each short one a single dash. A program named `opt` runs that command.
pub fn normalize(mut args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let program = args.next().unwrap_or_default();
    let is_opt = Path::new(&program).file_stem().is_some_and(|stem| stem == "opt");
    let mut normal = vec![program];
    normal.extend(is_opt.then(|| "opt".into()));
    let mut only_files = false;
    for arg in args {
        only_files |= arg == "--";
        normal.push(if only_files { arg } else { respell(arg) });
    }
    normal
}

fn respell(arg: OsString) -> OsString {
    let Some(flag) = arg.to_str().and_then(|text| text.strip_prefix('-')) else { return arg };
    let flag = flag.strip_prefix('-').unwrap_or(flag);
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return arg;
    }
    format!("{}{flag}", if name.len() == 1 { "-" } else { "--" }).into()
}

/// Prints clap's message. After an unknown flag it also lists those that exist.
pub fn explain(error: &clap::Error) {
    // There is nowhere left to report a failure to print.
    let _ = error.print();
    let name = normalize(std::env::args_os()).into_iter().nth(1).unwrap_or_default();
    let mut cli = crate::Cli::command();
    cli.build();
    if let (ErrorKind::UnknownArgument, Some(command)) = (error.kind(), cli.find_subcommand(name)) {
        let spell =
            |arg: &clap::Arg| arg.get_long().map(|l| format!("--{l}")).or(arg.get_short().map(|s| format!("-{s}")));
        let flags: Vec<_> = command.get_arguments().filter_map(spell).collect();
        crate::output::warn(&format!("The flags are {}.", flags.join(", ")));
    }
}
