//! Compiles the built-in rules to their table or to Rust, so that a run of the optimizer parses none of them.

mod in_place;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use truefold_rules::{Kind, Rule, Source, Table, Word};

/// The combiner does not try the table again on an instruction that has only lost a use.
fn asks_of_root_uses(rule: &Rule) -> bool {
    rule.arms.iter().flat_map(|arm| &arm.forms).any(|form| {
        matches!(form.node(0).kind, Kind::Match { once: true, .. })
            || form.nodes.iter().any(|node| node.kind == Kind::Word(Word::OneUse) && node.args.contains(&0))
    })
}

fn compile() -> Result<(), Box<dyn Error>> {
    let mut files = Vec::new();
    for entry in fs::read_dir("rules")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "rules") {
            files
                .push((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), fs::read_to_string(path)?));
        }
    }
    files.sort();
    let sources: Vec<_> = files.iter().map(|(name, text)| Source { name, text }).collect();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (in_place, others): (Vec<_>, Vec<_>) =
        truefold_rules::read(&sources)?.into_iter().partition(|rule| rule.place.file == "in_place.rules");
    if let Some(rule) = others.iter().find(|rule| asks_of_root_uses(rule)) {
        return Err(format!("{}: a built-in rule cannot ask how many uses its root has", rule.place).into());
    }
    fs::write(out.join("in_place.rs"), in_place::compile(&in_place)?)?;
    fs::write(out.join("rules.table"), Table::compile(&others)?)?;
    Ok(fs::write(out.join("sources.rs"), format!("&{sources:?}"))?)
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=rules");
    compile().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
