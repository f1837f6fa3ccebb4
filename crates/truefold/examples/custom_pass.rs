//! A pass of one's own after `instcombine`: for a target with no multiplier, `x * (2^n + 1)` becomes a shift and a sum.

use std::error::Error;

use truefold::ir::pattern::{any, binary, int};
use truefold::ir::{Editor, Int, Opcode};
use truefold::{FunctionPass, Observer, Options, PassError, Pipeline, Step};

struct ShiftAndAdd;

impl FunctionPass for ShiftAndAdd {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        for inst in editor.all_insts().collect::<Vec<_>>() {
            let Some((x, factor)) = editor.matches(inst, binary(Opcode::Mul, any, int)) else { continue };
            let power = factor - Int::one(factor.width());
            if power.is_power_of_two() {
                let amount = editor.ctx.small_int(editor.ty(x), power.trailing_zeros().into());
                let mut build = editor.before(inst);
                // Each use of an `undef` may differ, so a value that gains a use is frozen.
                let x = build.freeze(x);
                let shifted = build.shl(x, amount);
                let sum = build.add(shifted, x);
                editor.replace(inst, sum);
            }
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1);
    let (input, output) = args.next().zip(args.next()).ok_or("usage: custom_pass INPUT OUTPUT.bc")?;
    let mut module = truefold::read(std::fs::read(input)?)?;
    let mut pipeline = Pipeline::parse("instcombine", &module.ctx, &Options::default())?;
    pipeline
        .push(Step { name: "shift-and-add", about: "Replaces products by shifts and sums." }, Box::new(ShiftAndAdd));
    pipeline.run(&mut module)?;
    Ok(truefold::write_bitcode(&module, std::fs::File::create(output)?)?)
}
