//! Counts the instructions of a `.bc` or `.ll` file by opcode, and the integers that are known to be even.

use std::collections::BTreeMap;
use std::error::Error;

use truefold::Facts;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: census FILE")?;
    let mut module = truefold::read(std::fs::read(path)?)?;

    let mut opcodes = BTreeMap::<String, usize>::new();
    for body in &module.bodies {
        body.all_insts().for_each(|inst| *opcodes.entry(body.opcode(inst).to_string()).or_default() += 1);
    }
    opcodes.iter().for_each(|(opcode, count)| println!("{count:8} {opcode}"));

    // Analyses need use lists, which an editor has. The functions are opened on all cores.
    let even = module.edit_bodies(|editor| {
        let mut facts = Facts::new(editor);
        let integers = editor.all_insts().filter(|&inst| editor.ty(inst).is_int());
        integers
            .filter(|&inst| facts.known(editor, inst.into(), inst).is_some_and(|known| known.zeros() & 1 == 1))
            .count()
    });
    println!("{:8} known to be even", even.iter().sum::<usize>());
    Ok(())
}
