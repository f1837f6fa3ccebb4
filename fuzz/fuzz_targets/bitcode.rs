#![no_main]

libfuzzer_sys::fuzz_target!(init: truefold_fuzz::use_one_thread(), |bytes: &[u8]| {
    let Ok(mut module) = truefold_bitcode::read(bytes) else { return };
    match truefold_ir::verify_input(&mut module) {
        Ok(_) => truefold_fuzz::write_and_reread(&module),
        Err(fault) => drop(truefold_text::describe_fault(&module, &fault)),
    }
});
