//! Tells the tasks which platform they run on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=HOST={}", std::env::var("HOST").expect("Cargo sets it"));
}
