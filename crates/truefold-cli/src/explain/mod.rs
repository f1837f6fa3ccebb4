//! `truefold explain`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde_json::json;
use truefold::passes::{Change, Pipeline, Story};

use crate::{Failure, input, output};

const PAGE: &str = include_str!("page.html");

#[derive(clap::Args)]
pub struct Args {
    /// The module, as text or bitcode; - is standard input
    file: PathBuf,
    /// The passes to run
    #[arg(short, long, value_name = "LIST", default_value = "instcombine")]
    passes: String,
    /// Explain only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Also say why this rule did not fire
    #[arg(long, value_name = "RULE")]
    why_not: Option<String>,
    /// Write one self-contained page, not text
    #[arg(long)]
    html: bool,
    /// Write to this file
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    folds: crate::folds::Flags,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let mut module = input::read_module(&args.file)?;
    let mut pipeline = Pipeline::new(&args.passes);
    args.folds.load(&mut pipeline, Some("z3".into()))?;
    let function = args.function.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name));
    let stories = match &args.why_not {
        Some(rule) => module.explain_rule(&pipeline, function, rule),
        None => module.explain(&pipeline, function),
    }?;
    output::pass_on_warnings(&mut module);
    let title = args.file.file_name().unwrap_or_default().to_string_lossy();
    let in_colour =
        args.output.as_os_str() == "-" && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    output::write_to(&args.output, |out| {
        let mut out = io::BufWriter::new(out);
        if args.html { write_page(&mut out, &title, &stories) } else { write_text(&mut out, &stories, in_colour) }?;
        out.flush()
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut impl Write, stories: &[Story], in_colour: bool) -> io::Result<()> {
    let styles =
        [Style::new().bold(), Style::new().dimmed(), AnsiColor::Red.on_default(), AnsiColor::Green.on_default()];
    let [bold, faint, gone, new] = if in_colour { styles } else { Default::default() };
    for story in stories {
        writeln!(out, "{bold}@{}{bold:#}: {}", story.name.escape_debug(), output::counted(story.steps.len(), "step"))?;
        for (number, step) in (1..).zip(&story.steps) {
            writeln!(out, "\n{number}. {bold}{}{bold:#}: {}", step.name, step.about)?;
            step.removed.iter().try_for_each(|line| writeln!(out, "   {gone}- {line}{gone:#}"))?;
            step.added.iter().try_for_each(|line| writeln!(out, "   {new}+ {line}{new:#}"))?;
        }
        writeln!(out)?;
        story
            .remarks
            .iter()
            .try_for_each(|remark| writeln!(out, "- {}", remark.replace(char::is_control, "\u{fffd}")))?;
        if !story.remarks.is_empty() {
            writeln!(out)?;
        }
        for (line, known) in &story.after {
            if known.is_empty() {
                writeln!(out, "{line}")
            } else {
                writeln!(out, "{line:60} {faint}; {known}{faint:#}")
            }?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_page(out: &mut impl Write, title: &str, stories: &[Story]) -> io::Result<()> {
    let step = |step: &Change| json!([step.name, step.about, step.removed, step.added]);
    let function = |story: &Story| {
        let steps: Vec<_> = story.steps.iter().map(step).collect();
        json!({ "name": story.name, "before": story.before, "after": story.after, "steps": steps, "remarks": story.remarks })
    };
    let data = json!({ "title": title, "functions": stories.iter().map(function).collect::<Vec<_>>() });
    // With no `<` in it, nothing in the data can end the element that holds it.
    out.write_all(PAGE.replace("{{DATA}}", &data.to_string().replace('<', "\\u003c")).as_bytes())
}
