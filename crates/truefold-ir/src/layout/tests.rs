use super::*;
use crate::{StructType, Type, VectorType};

fn context(layout: &str) -> Context {
    let mut ctx = Context::default();
    ctx.set_layout(DataLayout::parse(layout).unwrap());
    ctx
}

#[test]
fn fields_are_padded_unless_packed() {
    let ctx = context("e-p1:32:16-i64:64");
    let fields = [Type::I8, Type::ptr(1), ctx.array_type(Type::int(33), 3), Type::I1];
    let (plain, packed) = (ctx.struct_type(&fields, false), ctx.struct_type(&fields, true));
    assert_eq!(*ctx.struct_layout(plain).unwrap().offsets, [0, 2, 8, 32]);
    assert_eq!((ctx.alloc_size(plain), ctx.abi_align(plain).bytes()), (Some(40), 8));
    assert_eq!((ctx.alloc_size(packed), ctx.field_offset(packed, 2)), (Some(30), Some(5)));
}

#[test]
fn sizes_that_are_no_number_are_none() {
    let ctx = context("");
    let huge = (0..4).fold(Type::I64, |element, _| ctx.array_type(element, u64::MAX));
    assert_eq!((ctx.is_sized(huge), ctx.alloc_size(ctx.struct_type(&[huge, huge], false))), (true, None));
    let scalable = ctx.intern_vector_type(VectorType { element: Type::I32, lanes: 4, scalable: true });
    assert_eq!((ctx.store_size(scalable), ctx.type_layout(scalable).unwrap().min_store_size()), (None, Some(16)));
    assert!(ctx.is_sized(ctx.struct_type(&[scalable, scalable], false)));
    assert!(!ctx.is_sized(ctx.struct_type(&[scalable, Type::I32], false)));
    let recursive = ctx.new_struct_type(None);
    ctx.set_struct_body(recursive, StructType { fields: [ctx.array_type(recursive, 1)].into(), packed: false });
    assert!(!ctx.is_sized(recursive));
}

#[test]
fn nesting_needs_no_stack() {
    let ctx = context("");
    let deep = (0..50_000).fold(Type::I16, |inner, _| ctx.struct_type(&[ctx.array_type(inner, 1)], false));
    assert_eq!(ctx.alloc_size(deep), Some(2));
}

#[test]
fn bad_layouts_are_refused() {
    for text in ["e-", "x", "i8:16", "i32:24", "i32:64:32", "p:32:32:32:64", "ni:0", "pu:8:8", "m:q", "A16777216", "é"]
    {
        assert!(DataLayout::parse(text).is_err(), "{text}");
    }
}

#[test]
fn missing_components_are_filled_in() {
    for (short, full) in [
        ("x86_64-linux-gnu", "x86_64-unknown-linux-gnu"),
        ("amdgcn--", "amdgcn-unknown-unknown"),
        ("i386-mingw32", "i386-unknown-windows-gnu"),
        ("x86_64-pc-win32", "x86_64-pc-windows-msvc"),
        ("thumbv7m-none-eabi", "thumbv7m-unknown-none-eabi"),
        ("linux-riscv64", "riscv64-unknown-linux"),
    ] {
        assert_eq!(Triple::normalize(short).text(), full.as_bytes());
    }
}

#[test]
fn an_old_layout_becomes_the_current_one() {
    let triple = Triple::parse("x86_64-pc-linux-gnu");
    let upgraded = DataLayout::upgrade("e-m:e-i64:64-f80:128-n8:16:32:64-S128", &triple);
    assert_eq!(upgraded, DataLayout::for_triple(&triple).unwrap().text());
}

#[test]
#[ignore = "needs opt-22"]
fn triples_and_their_layouts_are_those_of_opt() {
    let targets = "aarch64 aarch64_be aarch64_32 arm64-apple-ios arm64_32-apple-watchos arm64ec-windows amdgcn r600 \
        aarch64-linux-gnu_ilp32 armeb arm-linux-gnueabihf arm-apple-ios armv7k-apple-watchos thumbv7m-apple-ios \
        thumbv8m.main-none-eabi thumbv7-windows arm-netbsd arm-netbsd-eabi avr bpf bpfeb hexagon lanai loongarch32 \
        loongarch64 m68k mips mipsel-windows mips64el mips64-linux-gnuabin32 msp430 nvptx nvptx64 powerpc powerpcle \
        powerpc64-linux powerpc64-linux-musl powerpc64-freebsd12 ppc64-freebsd powerpc64le-linux powerpc-aix ppc64-aix \
        powerpc64-scei-lv2 riscv32-apple-macho riscv64be sparc sparcel sparcv9 spirv spirv32 spirv64-amd-amdhsa \
        spirv64-intel s390x s390x-zos ve wasm32-wasi wasm64-emscripten i386 i686-apple-darwin i686-windows i686-cygwin \
        i686-windows-elf i386-elfiamcu x86_64-uefi x86_64-linux-gnux32 x86_64-pc-win32-macho x86_64--linux xcore xtensa";
    for target in targets.split_whitespace() {
        let opt = std::process::Command::new("opt-22").args(["-S", "-mtriple", target]).output().unwrap();
        let printed = String::from_utf8(opt.stdout).unwrap();
        let quoted: Vec<_> = printed.split('"').collect();
        let triple = Triple::normalize(target);
        let layout = DataLayout::for_triple(&triple).unwrap();
        assert_eq!((layout.text(), triple.text()), (quoted[3], quoted[5].as_bytes()));
        assert_eq!(DataLayout::upgrade(layout.text(), &triple), layout.text());
    }
}
