//! opt's way of spelling flags, put into clap's.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;

/// How many response files are read, which ends one that names itself.
const MAX_RESPONSE_FILES: usize = 256;

/// opt's flags that make LLVM check its own analyses, or choose among them. Here they have nothing to act on.
const INERT: [&str; 9] = [
    "aa-pipeline",
    "disable-verify",
    "earlycse-debug-hash",
    "simplifycfg-require-and-preserve-domtree",
    "verify-analysis-invalidation",
    "verify-assumption-cache",
    "verify-dom-info",
    "verify-loop-info",
    "verify-memoryssa",
];

/// opt's flags that set the parameter of `simplifycfg` with the same name.
const OF_SIMPLIFYCFG: [&str; 9] = [
    "bonus-inst-threshold",
    "forward-switch-cond",
    "hoist-common-insts",
    "hoist-loads-stores-with-cond-faulting",
    "keep-loops",
    "sink-common-insts",
    "speculate-unpredictables",
    "switch-range-to-icmp",
    "switch-to-lookup",
];

/// Gives each long flag two dashes and each short one a single dash. A program named `opt` runs that command.
pub fn normalize(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut args = args.peekable();
    let program = args.next().unwrap_or_default();
    let is_opt = Path::new(&program).file_stem().is_some_and(|stem| stem == "opt" || stem == "opt-22");
    let mut normal = if is_opt { vec!["truefold".into(), "opt".into()] } else { vec![program] };
    // To other commands, `@f` is a function.
    let takes_files = is_opt || args.peek().is_some_and(|command| command == "opt" || command == "link");
    let mut budget = if takes_files { MAX_RESPONSE_FILES } else { 0 };
    let mut args = args.flat_map(|arg| expanded(arg, &mut budget));
    while let Some(arg) = args.next() {
        if arg == "--" {
            normal.extend([arg].into_iter().chain(args.by_ref()));
        } else {
            normal.extend(respell(arg, &mut args));
        }
    }
    normal
}

/// The words in the file that `@FILE` names, or else the argument itself.
fn expanded(arg: OsString, budget: &mut usize) -> Vec<OsString> {
    let file = arg.to_str().and_then(|word| word.strip_prefix('@')).filter(|_| *budget > 0);
    let Some(text) = file.and_then(|file| std::fs::read_to_string(file).ok()) else { return vec![arg] };
    *budget -= 1;
    words_of(&text).into_iter().flat_map(|word| expanded(word, budget)).collect()
}

/// The words of a response file, as GNU tools read it: quotes group, and a backslash keeps the next character.
pub fn words_of(text: &str) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.trim_start_matches('\u{feff}').chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.get_or_insert_default().extend(characters.next()),
            (_, Some(open)) if character == open => quote = None,
            ('"' | '\'', None) => (quote, _) = (Some(character), word.get_or_insert_default()),
            (_, None) if character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.into_iter().chain(word).map(OsString::from).collect()
}

fn respell(arg: OsString, rest: &mut impl Iterator<Item = OsString>) -> Option<OsString> {
    let Some(flag) = arg.to_str().and_then(|text| text.strip_prefix('-')) else { return Some(arg) };
    let flag = flag.strip_prefix('-').unwrap_or(flag);
    let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Some(arg);
    }
    let takes_next = value.is_none() && matches!(name, "aa-pipeline" | "bonus-inst-threshold");
    let next = takes_next.then(|| rest.next().unwrap_or_default().to_string_lossy().into_owned());
    let spelled = match (name, value.or(next.as_deref())) {
        _ if INERT.contains(&name) => return None,
        ("bonus-inst-threshold", Some(count)) => format!("--simplifycfg-parameter={name}={count}"),
        (_, None | Some("1" | "true")) if OF_SIMPLIFYCFG.contains(&name) => format!("--simplifycfg-parameter={name}"),
        (_, Some("0" | "false")) if OF_SIMPLIFYCFG.contains(&name) => format!("--simplifycfg-parameter=no-{name}"),
        _ => format!("{}{flag}", if name.len() == 1 { "-" } else { "--" }),
    };
    Some(spelled.into())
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
        let flags: Vec<_> = command.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(spell).collect();
        crate::output::warn(&format!("The flags are {}.", flags.join(", ")));
    }
}
