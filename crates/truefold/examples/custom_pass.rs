//! A pass of one's own between built-in ones: for a target with no multiplier, `x * (2^n + 1)` becomes a shift and a sum.

use std::error::Error;

use truefold::pattern::{any, binary, int};
use truefold::{Function, Module, Opcode};

fn shift_and_add(f: &mut Function<'_>) -> truefold::Result<()> {
    for inst in f.insts() {
        let Some((x, factor @ 3..)) = f.matches(inst, binary(Opcode::Mul, any, int)) else { continue };
        if (factor - 1).count_ones() == 1 {
            f.position_before(inst)?;
            // Each use of an `undef` may differ, so a value that gains a use is frozen.
            let x = f.unary(Opcode::Freeze, x)?;
            let shifted = f.binary(Opcode::Shl, x, f.int(f.ty(x), (factor - 1).ilog2().into())?)?;
            let sum = f.binary(Opcode::Add, shifted, x)?;
            f.replace(inst, sum)?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1);
    let (input, output) = args.next().zip(args.next()).ok_or("usage: custom_pass INPUT OUTPUT.bc")?;
    let mut module = Module::read(std::fs::read(input)?)?;
    module.optimize("instcombine")?;
    module.run_pass(shift_and_add)?;
    module.optimize("early-cse")?;
    Ok(module.write_bitcode(std::fs::File::create(output)?)?)
}
