//! Links the command so that a short run touches few pages, where that is known to work: at a fixed address, and with
//! the functions of each module side by side.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--sort-section=name");
    }
}
