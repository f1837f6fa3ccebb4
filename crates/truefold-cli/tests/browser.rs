//! The page of `explain --html`, in a real browser.

use std::process::Command;

/// Each name would end an element or start a script, if the page took it for markup.
const MODULE: &str = r#"
define i8 @"</script><img src=x onerror=alert(1)>"(i8 %"<b>x</b>") {
  %"<!--&amp;" = mul i8 %"<b>x</b>", 4
  ret i8 %"<!--&amp;"
}
define i8 @other(i8 %x) {
  %r = udiv i8 %x, 2
  ret i8 %r
}"#;

/// The page as it stands once its script, and then `action`, have run.
fn shown_after(action: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (module, page) = (folder.path().join("<i>title.ll"), folder.path().join("page.html"));
    std::fs::write(&module, MODULE).unwrap();
    let written =
        Command::new(env!("CARGO_BIN_EXE_truefold")).args(["explain", "--html"]).arg(module).output().unwrap();
    std::fs::write(&page, [written.stdout, format!("<script>{action}</script>").into()].concat()).unwrap();
    let browser = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND")
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(format!("file://{}", page.display()))
        .output();
    let document = String::from_utf8(browser.expect("chromium is installed").stdout).unwrap();
    document[document.find("<nav>").unwrap()..document.find("<script").unwrap()].into()
}

#[test]
#[ignore = "needs chromium"]
fn names_with_markup_stay_text() {
    let page = shown_after("");
    assert!(page.contains("1 step in @&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;</h2>"), "{page}");
    assert!(page.contains(r#"+ %"&lt;!--&amp;amp;" = shl i8 %"&lt;b&gt;x&lt;/b&gt;", 2"#), "{page}");
    assert!(page.contains("&lt;i&gt;title.ll") && !page.contains("<b>x") && !page.contains("<i>"), "{page}");
}

#[test]
#[ignore = "needs chromium"]
fn a_search_finds_the_function_of_a_step() {
    let page = shown_after("const box = document.getElementById('search'); box.value = 'lshr'; box.oninput()");
    assert!(page.contains("1 step in @other") && page.contains(">lshr</mark>") && !page.contains("onerror"), "{page}");
}
