//! The command as people meet it: the page of `explain`, colour, and a link named `opt`.

use std::io::Write;
use std::process::{Command, Stdio};

const TRUEFOLD: &str = env!("CARGO_BIN_EXE_truefold");

fn printed(command: &mut Command, input: &str) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success(), "{command:?}");
    String::from_utf8(done.stdout).unwrap()
}

fn doubling(name: &str) -> String {
    format!("define i8 @\"{name}\"(i8 %\"{name}\") {{\n  %r = mul i8 %\"{name}\", 2\n  ret i8 %r\n}}\n")
}

#[test]
fn names_with_markup_stay_text_in_the_page() {
    let name = "</script><!--<script><img src=x onerror=alert(1)>&amp; {{DATA}}, !x %0";
    let page_for = |name| printed(Command::new(TRUEFOLD).args(["explain", "--html", "-"]), &doubling(name));
    let split = |page: &str| {
        let (head, rest) = page.split_once(r#"id="data">"#).unwrap();
        let (data, tail) = rest.split_at(rest.find('<').unwrap());
        (format!("{head}{tail}"), serde_json::from_str::<serde_json::Value>(data).unwrap())
    };
    let (frame, data) = split(&page_for(name));
    assert_eq!(frame, split(&page_for("plain")).0);
    assert_eq!(data["functions"][0]["name"], name);
    assert_eq!(data["functions"][0]["steps"][0][3][0], format!("%r = shl i8 %\"{name}\", 1"));
    for way_in in ["innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", "src=", "href=", "url("] {
        assert!(!frame.contains(way_in), "{way_in}");
    }
}

#[test]
fn no_color_turns_colour_off() {
    for (args, input) in [(&["explain", "-"][..], &*doubling("f")), (&["--help"], "")] {
        let has_colour = |no_color| {
            let mut command = Command::new(TRUEFOLD);
            printed(command.args(args).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color), input).contains('\x1b')
        };
        assert!(has_colour("") && !has_colour("1"), "{args:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_named_opt_takes_the_flags_of_run_lines() {
    let folder = tempfile::tempdir().unwrap();
    let opt = folder.path().join("opt");
    std::os::unix::fs::symlink(TRUEFOLD, &opt).unwrap();
    for line in [
        "-passes=instcombine -S",
        "-S -p instcombine -o - -",
        "--passes instcombine<no-verify-fixpoint> -S -S -mtriple x86_64--",
        "-passes=function(require<domtree>,instcombine<max-iterations=2>,verify<domtree>,invalidate<all>) -S",
        "-aa-pipeline basic-aa -passes=early-cse<memssa>,instcombine -earlycse-debug-hash -verify-each -S",
        "-passes=simplifycfg,instcombine -simplifycfg-require-and-preserve-domtree=1 -sink-common-insts=false -S",
        "-bonus-inst-threshold 2 -keep-loops=0 -passes=cleanup -S",
    ] {
        assert!(
            printed(Command::new(&opt).args(line.split(' ')), &doubling("x")).contains("%r = shl i8 %x, 1"),
            "{line}"
        );
    }
}
