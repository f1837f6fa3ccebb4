#![no_main]

libfuzzer_sys::fuzz_target!(init: truefold_fuzz::use_one_thread(), |text: &[u8]| {
    match truefold_text::parse(text) {
        Ok(module) => truefold_fuzz::write_and_reread(&module),
        Err(error) => drop(error.to_string()),
    }
});
