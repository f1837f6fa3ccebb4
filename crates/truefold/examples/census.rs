//! Counts the instructions of a `.bc` or `.ll` file by opcode, and the integers that are known to be even.

use std::collections::BTreeMap;
use std::error::Error;

use truefold::{Function, Module, Opcode, Type};

fn census(f: &Function<'_>) -> (Vec<Opcode>, usize) {
    let insts = f.insts();
    let integers = insts.iter().filter(|&&inst| matches!(f.ty(inst), Type::Int(_)));
    let even = integers.filter(|&&inst| f.known(inst, inst).is_ok_and(|known| known.zeros & 1 == 1)).count();
    (insts.into_iter().map(|inst| f.opcode(inst)).collect(), even)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: census FILE")?;
    let (mut counts, mut even) = (BTreeMap::<Opcode, usize>::new(), 0);
    for (opcodes, even_here) in Module::read(std::fs::read(path)?)?.inspect(census) {
        opcodes.into_iter().for_each(|opcode| *counts.entry(opcode).or_default() += 1);
        even += even_here;
    }
    counts.iter().for_each(|(opcode, count)| println!("{count:8} {opcode}"));
    println!("{even:8} known to be even");
    Ok(())
}
