//! Turns LLVM's TableGen records into `truefold-ir`'s table of intrinsics. `intrinsic/table.rs` has the formats.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;

struct Intrinsic {
    name: String,
    signature: String,
    attributes: String,
    commutative: bool,
    overloaded: bool,
    of_target: bool,
}

pub fn regenerate(include: &str) -> Result<()> {
    let source = format!("{include}/llvm/IR/Intrinsics.td");
    let dump = Command::new("llvm-tblgen-22").args(["--dump-json", "-I", include, &source]).output();
    let dump = dump.map_err(|error| format!("cannot run llvm-tblgen-22: {error}"))?;
    if !dump.status.success() {
        return Err(String::from_utf8_lossy(&dump.stderr).into());
    }
    let records: Value = serde_json::from_slice(&dump.stdout)?;
    let names = list(&records["!instanceof"]["Intrinsic"]).iter().map(text);
    let described = names.map(|name| describe(&records, name).map_err(|error| format!("{name}: {error}").into()));
    let mut intrinsics = described.collect::<Result<Vec<_>>>()?;
    intrinsics.sort_by(|a, b| a.name.cmp(&b.name));
    write_table(
        &intrinsics,
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/truefold-ir/src/intrinsic/generated"),
    )
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn describe(records: &Value, def: &str) -> Result<Intrinsic> {
    let record = &records[def];
    let resolve = |reference: &Value| &records[text(&reference["def"])];
    let types = resolve(&record["TypeInfo"]);
    let properties: Vec<_> = list(&record["IntrProperties"]).iter().map(resolve).collect();
    Ok(Intrinsic {
        name: match text(&record["LLVMName"]) {
            "" => def.replacen("int", "llvm", 1).replace('_', "."),
            name => name.into(),
        },
        signature: signature(list(&types["TypeSig"]))?,
        attributes: attributes(&properties, record["DisableDefaultAttributes"] == 0)?,
        commutative: properties.iter().any(|property| property["!name"] == "Commutative"),
        overloaded: types["isOverloaded"] == 1,
        of_target: record["TargetPrefix"] != "",
    })
}

/// The `IIT_` codes of Intrinsics.td that take no operand.
#[rustfmt::skip]
const PLAIN_CODES: &[(u64, &str)] = &[
    (0, "void"), (1, "i1"), (47, "i2"), (48, "i4"), (2, "i8"), (3, "i16"), (4, "i32"), (5, "i64"), (30, "i128"),
    (6, "half"), (40, "bfloat"), (7, "float"), (8, "double"), (33, "quad"), (43, "ppcquad"), (14, "ptr0"),
    (45, "ptr10"), (46, "ptr20"), (17, "vector1 i64"), (18, "token"), (19, "metadata"), (20, "struct0"), (26, "..."),
    (42, "amx"), (49, "svcount"), (35, "scalable"), (25, "vector1"), (9, "vector2"), (44, "vector3"), (10, "vector4"),
    (50, "vector6"), (11, "vector8"), (51, "vector10"), (12, "vector16"), (13, "vector32"), (16, "vector64"),
    (39, "vector128"), (41, "vector256"), (31, "vector512"), (32, "vector1024"), (52, "vector2048"), (53, "vector4096"),
];

/// The codes whose one operand names an overloaded type.
#[rustfmt::skip]
const DERIVED_CODES: &[(u64, &str)] = &[
    (22, "wider"), (23, "narrower"), (28, "shaped"), (34, "lane"), (36, "split"), (37, "splittwice"), (38, "bits"),
];

fn signature(codes: &[Value]) -> Result<String> {
    let mut codes = codes.iter().filter_map(Value::as_u64);
    let mut words = Vec::new();
    while let Some(code) = codes.next() {
        let mut operand = || codes.next().ok_or("the signature is cut short");
        let find = |table: &[(u64, &'static str)]| table.iter().find(|entry| entry.0 == code).map(|entry| entry.1);
        words.push(match (code, find(PLAIN_CODES), find(DERIVED_CODES)) {
            (_, Some(word), _) => word.into(),
            (_, _, Some(word)) => format!("{word}{}", operand()? >> 3),
            (15, ..) => {
                let packed = operand()?;
                let kinds = ["any", "anyint", "anyfloat", "anyvector", "anyptr"];
                format!("{}{}", kinds.get(packed as usize & 7).unwrap_or(&"same"), packed >> 3)
            }
            (21, ..) => format!("struct{}", operand()? + 2),
            (24, ..) => format!("ptr{}", operand()?),
            (27, ..) => format!("fraction{1} same{0}", operand()?, operand()?),
            (29, ..) => format!("anyptrs{} same{}", operand()?, operand()?),
            _ => return Err(format!("unknown type code {code}").into()),
        });
    }
    // WebAssembly's `exnref` has no code, and LLVM reads a signature of nothing else as `void ()`.
    Ok(if words.is_empty() { "void".into() } else { words.join(" ") })
}

/// The effects that each property leaves, encoded as in the `memory` attribute.
const MEMORY_LIMITS: &[(&str, u32)] = &[
    ("IntrNoMem", 0),
    ("IntrReadMem", 0x555),
    ("IntrWriteMem", 0xaaa),
    ("IntrArgMemOnly", 0x3),
    ("IntrInaccessibleMemOnly", 0xc),
    ("IntrInaccessibleMemOrArgMemOnly", 0xf),
];
const ANY_MEMORY: u32 = 0xfff;

fn attributes(properties: &[&Value], defaults: bool) -> Result<String> {
    let mut function: BTreeSet<String> = ["nounwind".into()].into();
    if defaults {
        function.extend(["nocallback", "nofree", "nosync", "willreturn"].map(String::from));
    }
    let mut values = Vec::<BTreeSet<String>>::new();
    let (mut memory, mut side_effects) = (ANY_MEMORY, false);
    for property in properties {
        let name = text(&property["!name"]);
        if let Some(slot) = property["ArgNo"].as_u64() {
            values.resize(values.len().max(slot as usize + 1), BTreeSet::new());
            values[slot as usize].extend(value_attribute(property));
        } else if let Some((_, limit)) = MEMORY_LIMITS.iter().find(|entry| entry.0 == name) {
            memory &= limit;
        } else {
            match name {
                "Commutative" => {}
                "Throws" => _ = function.remove("nounwind"),
                "IntrHasSideEffects" => side_effects = true,
                _ => _ = function.insert(name.strip_prefix("Intr").ok_or("unknown property")?.to_lowercase()),
            }
        }
    }
    if memory != ANY_MEMORY && !(memory == 0 && side_effects) {
        function.insert(format!("memory={memory}"));
    }
    let sets = [function].into_iter().chain(values).map(|set| Vec::from_iter(set).join(" "));
    Ok(sets.collect::<Vec<_>>().join("|"))
}

fn value_attribute(property: &Value) -> Option<String> {
    Some(match text(list(&property["!superclasses"]).last()?) {
        "ArgInfo" => return None,
        "NoCapture" => "captures=0".into(),
        "Align" => format!("align={}", property["Align"]),
        "Dereferenceable" => format!("dereferenceable={}", property["Bytes"]),
        "Range" => format!("range={},{}", property["Lower"], property["Upper"]),
        class => class.to_lowercase(),
    })
}

/// A file of distinct lines.
#[derive(Default)]
struct Lines<'a> {
    text: String,
    offsets: BTreeMap<&'a str, usize>,
}

impl<'a> Lines<'a> {
    fn offset(&mut self, line: &'a str) -> usize {
        *self.offsets.entry(line).or_insert_with(|| {
            self.text.extend([line, "\n"]);
            self.text.len() - line.len() - 1
        })
    }
}

fn write_table(intrinsics: &[Intrinsic], folder: &Path) -> Result<()> {
    let mut files = [(); 3].map(|()| Lines::default());
    let mut index = Vec::new();
    let mut constants = String::from(
        "//! Written by `cargo xtask intrinsics`: the intrinsics that belong to no target.\n\n\
         use super::Intrinsic;\n\n#[expect(missing_docs, reason = \"each is the intrinsic that it spells\")]\n\
         impl Intrinsic {\n",
    );
    for (number, it) in intrinsics.iter().enumerate() {
        for (file, line) in files.iter_mut().zip([&it.name, &it.signature, &it.attributes]) {
            index.extend(&file.offset(line).to_le_bytes()[..3]);
        }
        index.push(u8::try_from(it.name.len())?);
        index.push(u8::from(it.overloaded) | u8::from(it.commutative) << 1 | u8::from(it.of_target) << 2);
        if !it.of_target {
            writeln!(constants, "    pub const {}: Self = Self::at({number});", constant_name(&it.name))?;
        }
    }
    std::fs::create_dir_all(folder)?;
    for (file, name) in files.iter().zip(["names.txt", "signatures.txt", "attributes.txt"]) {
        std::fs::write(folder.join(name), &file.text)?;
    }
    std::fs::write(folder.join("index.bin"), index)?;
    Ok(std::fs::write(folder.join("mod.rs"), constants + "}\n")?)
}

/// `llvm.sadd.sat` is `SADD_SAT`. Words in camel case run together, which keeps `objc.retainAutorelease` apart from
/// `objc.retain.autorelease`.
fn constant_name(name: &str) -> String {
    name.trim_start_matches("llvm.").replace('.', "_").to_uppercase()
}
