//! What the fuzz targets share.

use truefold_ir::Module;

/// Keeps all work on the calling thread, so that an input always covers the same code.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("this is the first pool");
}

/// Writes a valid module in both forms. Each must be read again, as a valid module.
pub fn write_and_reread(module: &Module) {
    let (mut text, mut bitcode) = (Vec::new(), Vec::new());
    truefold_text::write_module(module, b"", &mut text).expect("memory takes every write");
    if let Err(error) = truefold_text::parse(&text) {
        panic!("the text that was written is refused: {error}");
    }
    // Bitcode cannot hold everything, and the writer then says so.
    if truefold_bitcode::write(module, &mut bitcode).is_ok() {
        let again = truefold_bitcode::read(&bitcode).expect("the bitcode that was written is read");
        truefold_ir::verify(&again).expect("the bitcode that was written is valid");
    }
}
