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

fn output_for(input: &Path) -> String {
    let text = String::from_utf8_lossy(&fs::read(input).unwrap()).into_owned();
    let command = text.lines().next().and_then(|line| line.strip_prefix("; ")).expect("a command on the first line");
    let mut words: Vec<_> = command.split_whitespace().collect();
    if words[0] == "opt" && !words.contains(&"-S") {
        words.push("-S");
    }
    words.insert(1, input.file_name().unwrap().to_str().unwrap());
    let done =
        Command::new(env!("CARGO_BIN_EXE_truefold")).args(words).current_dir(input.parent().unwrap()).output().unwrap();
    let mut printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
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
        let (actual, path) = (output_for(&input), input.with_extension("out"));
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
fn the_combiner_leaves_its_own_output_alone() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/combine");
    let is_combined = |input: &PathBuf| fs::read_to_string(input).unwrap().starts_with("; opt -passes=instcombine");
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
