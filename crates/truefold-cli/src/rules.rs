//! `truefold rules`

use std::path::Path;
use std::process::ExitCode;

use truefold::check::Rule;
use truefold::passes::{llvm_names, procedures};

use crate::{Failure, output};

#[derive(clap::Args)]
pub struct Args {
    /// List only the folds whose name, sentence, text, standing or name in LLVM has all these words
    words: Vec<String>,
    /// Print each rule in full
    #[arg(long)]
    text: bool,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let rules = Rule::built_in();
    let words: Vec<_> = args.words.iter().map(|word| word.to_lowercase()).collect();
    let is_wanted =
        |parts: &[&str]| words.iter().all(|word| parts.iter().any(|part| part.to_lowercase().contains(word)));
    let of_rules = rules.iter().filter_map(|rule| {
        let standing = rule.standing().unwrap_or("not recorded");
        is_wanted(&[rule.name(), rule.about(), rule.text(), standing]).then(|| match args.text {
            true => format!("// {}, {standing}\n{}\n", rule.place(), rule.text().trim_end()),
            false => format!("{} ({}, {standing}): {}", rule.name(), rule.file(), rule.about()),
        })
    });
    let comment = if args.text { "// " } else { "" };
    let of_procedures = procedures().filter_map(|step| {
        let kind = match llvm_names(step.name) {
            [] => "procedure".into(),
            names => format!("procedure, as {}", names.join(", ")),
        };
        is_wanted(&[step.name, step.about, &kind]).then(|| format!("{comment}{} ({kind}): {}", step.name, step.about))
    });
    let lines: Vec<_> = of_rules.chain(of_procedures).collect();
    if lines.is_empty() {
        output::warn("no rule or procedure has those words");
        return Ok(ExitCode::FAILURE);
    }
    output::write_to(Path::new("-"), |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    Ok(ExitCode::SUCCESS)
}
