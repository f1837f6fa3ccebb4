//! A compiler for a small language with structures, loops, strings and debug information. `orbit.tiny` shows the language.
//!
//! ```sh
//! cargo run --example tiny crates/truefold/examples/tiny/orbit.tiny orbit.bc x86_64-linux-gnu
//! clang-22 orbit.bc -o orbit && ./orbit
//! ```

mod generate;
mod syntax;

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let [source, output, target] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: tiny SOURCE OUTPUT.bc TARGET".into());
    };
    let text = std::fs::read_to_string(source)?;
    let program = syntax::parse(&text).map_err(|why| format!("{source}:{why}"))?;
    let mut module = generate::module(&program, Path::new(source), target)?;
    module.optimize("default<O2>")?;
    let mut bitcode = Vec::new();
    module.write_bitcode(&mut bitcode)?;
    Ok(std::fs::write(output, bitcode)?)
}
