//! File tests. Each `files/**/*.ll` begins with a line such as `; opt -passes=dce -S`, and has the command's
//! output in a `.out` file beside it. `BLESS=1` rewrites those.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn inputs(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let nested = paths.flat_map(|path| if path.is_dir() { inputs(&path) } else { vec![path] });
    nested.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect()
}

fn command_of(input: &Path) -> String {
    let text = String::from_utf8_lossy(&fs::read(input).unwrap()).into_owned();
    text.lines().next().and_then(|line| line.strip_prefix("; ")).expect("a command on the first line").into()
}

fn output_for(input: &Path, command: &str) -> String {
    let mut words: Vec<_> = command.split_whitespace().collect();
    if words[0] == "opt" && !words.contains(&"-S") {
        words.push("-S");
    }
    words.insert(1, input.file_name().unwrap().to_str().unwrap());
    let done =
        Command::new(env!("CARGO_BIN_EXE_truefold")).args(words).current_dir(input.parent().unwrap()).output().unwrap();
    let mut printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    // Were a panic part of the output, `BLESS` would accept it.
    assert_ne!(done.status.code(), Some(101), "{}: {printed}", input.display());
    if !done.status.success() {
        printed += &format!("; exit status {}\n", done.status.code().expect("the command was not killed"));
    }
    printed
}

#[test]
fn outputs_match() {
    let inputs = inputs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"));
    assert!(!inputs.is_empty());
    let mut failures = Vec::new();
    for input in inputs {
        let (actual, path) = (output_for(&input, &command_of(&input)), input.with_extension("out"));
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if actual != expected && std::env::var_os("BLESS").is_some() {
            fs::write(&path, actual).unwrap();
        } else if actual != expected {
            let same = actual.lines().zip(expected.lines()).take_while(|(a, e)| a == e).count();
            let [actual, expected] = [&actual, &expected].map(|text| text.lines().nth(same).unwrap_or("(the end)"));
            failures.push(format!("{}:{}\n  expected: {expected}\n  actual:   {actual}", path.display(), same + 1));
        }
    }
    assert!(failures.is_empty(), "outputs differ; BLESS=1 accepts them\n{}", failures.join("\n"));
}

#[test]
fn each_procedure_fires_in_some_file() {
    let counts_for = |input: &PathBuf| {
        let command = Some(command_of(input)).filter(|it| it.starts_with("opt ") && it.contains("inst"))?;
        Some(output_for(input, &format!("{command} -stats -disable-output")))
    };
    let inputs = inputs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"));
    let counts: String = inputs.iter().filter_map(counts_for).collect();
    let fired: Vec<_> = counts.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    let idle: Vec<_> = truefold::passes::procedures().map(|it| it.name).filter(|name| !fired.contains(name)).collect();
    // It changes only debug records, which counts as no step.
    assert_eq!(idle, ["follow_variable"], "the others need a case in files/combine/procedures.ll");
}

#[test]
fn the_combiner_leaves_its_own_output_alone() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/combine");
    let is_combined = |input: &PathBuf| command_of(input).starts_with("opt -passes=instcombine");
    let inputs: Vec<_> = inputs(&folder).into_iter().filter(is_combined).collect();
    assert!(inputs.len() > 10);
    let print = |file: &Path, passes| {
        let done = Command::new(env!("CARGO_BIN_EXE_truefold")).args(["opt", "-S", passes]).arg(file).output();
        String::from_utf8(done.ok().filter(|done| done.status.success()).unwrap().stdout).unwrap()
    };
    let once = Path::new(env!("CARGO_TARGET_TMPDIR")).join("combined_once.ll");
    for input in inputs {
        fs::write(&once, print(&input, "-passes=instcombine")).unwrap();
        assert_eq!(print(&once, "-passes=instcombine"), print(&once, "-passes=verify"), "{}", input.display());
    }
}
