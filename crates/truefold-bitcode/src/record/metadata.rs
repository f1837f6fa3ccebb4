//! The records of metadata nodes.

use truefold_ir::metadata::Field::{self, *};
use truefold_ir::metadata::{NodeBuf, NodeKind};
use truefold_ir::{Int, Md};

use super::Port;
use super::numbers::{int_width, wide, word_count};
use super::port::invalid;
use crate::error::{Result, ensure};

/// What these records need besides a [`Port`].
pub trait MetadataPort<'a>: Port<'a> {
    /// Passes the number of some metadata plus `bias`. With a bias of one, zero is none.
    fn metadata(&mut self, md: Option<Md>, bias: u64) -> Result<Option<Md>>;
}

/// How a record stores one field, or a few.
#[derive(Clone, Copy)]
enum Slot {
    /// A reference, which may be none.
    R(Field),
    /// A number.
    N(Field),
    /// A reference that is never none.
    Required(Field),
    /// A reference, or before LLVM 21 a number.
    Extent(Field),
    /// An `i32`, sign-extended.
    Signed(Field),
    /// An optional number: all ones if there is none.
    OrAllOnes(Field),
    /// An optional number plus one, or zero.
    PlusOne(Field),
    /// An integer of any width: its width and its count of words in one field, and then the words.
    Wide(Field),
    /// Numbers of so many bits in one field, from the lowest.
    Packed(&'static [(Field, u32)]),
    /// A language or, if the top bit is set, the name of a language.
    SourceLanguage,
    /// A field that is no longer used.
    Zero,
    /// The width of a value, a name, and the words of the value.
    NamedValue,
    /// References, to the end of the record.
    Items,
    /// Numbers, to the end of the record.
    Numbers,
}

use Slot::*;

/// The record of one kind of node. Its first field is a header, whose lowest bit says that the node is distinct.
pub struct Layout {
    pub kind: NodeKind,
    pub code: u32,
    /// The bits of the header that every LLVM since 15 sets.
    version: u64,
    /// The bit of the header which says that each [`Extent`] is a reference.
    extents: u64,
    /// The field that the second bit of the header holds.
    flag: Option<Field>,
    /// Those that an older LLVM leaves out keep their defaults.
    slots: &'static [Slot],
}

macro_rules! layouts {
    ($($kind:ident = $code:literal $(, $option:ident: $value:expr)* => [$($slot:expr),* $(,)?])*) => {
        impl Layout {
            /// The layout of records with this code. Tuples have none.
            #[inline]
            pub fn for_code(code: u32) -> Option<&'static Self> {
                Self::for_kind(match code {
                    $($code => NodeKind::$kind,)*
                    _ => return None,
                })
            }

            /// The layout of this kind of node. Tuples have none.
            #[inline]
            pub const fn for_kind(kind: NodeKind) -> Option<&'static Self> {
                match kind {
                    NodeKind::Tuple => None,
                    $(NodeKind::$kind => Some(&Self {
                        kind: NodeKind::$kind, code: $code, slots: &[$($slot),*], $($option: $value,)* ..PLAIN
                    }),)*
                }
            }
        }
    };
}

const PLAIN: Layout = Layout { kind: NodeKind::Tuple, code: 0, version: 0, extents: 0, flag: None, slots: &[] };

const POINTER_AUTHENTICATION: Slot = Packed(&[
    (PtrAuthKey, 4),
    (PtrAuthIsAddressDiscriminated, 1),
    (PtrAuthExtraDiscriminator, 16),
    (PtrAuthIsaPointer, 1),
    (PtrAuthAuthenticatesNullValues, 1),
]);

layouts! {
    Location = 7 => [N(Line), N(Column), Required(Scope), R(InlinedAt), N(IsImplicitCode), N(AtomGroup), N(AtomRank)]
    Generic = 12 => [N(Tag), Zero, R(Header), Items]
    Subrange = 13, version: 4 => [R(Count), R(LowerBound), R(UpperBound), R(Stride)]
    Enumerator = 14, version: 4, flag: Some(IsUnsigned) => [NamedValue]
    BasicType = 15, extents: 2 => [
        N(Tag), R(Name), Extent(Size), N(Align), N(Encoding), N(Flags), N(NumExtraInhabitants), N(DataSize),
    ]
    File = 16 => [R(Filename), R(Directory), N(ChecksumKind), R(Checksum), R(Source)]
    DerivedType = 17, extents: 2 => [
        N(Tag), R(Name), R(File), N(Line), R(Scope), R(BaseType), Extent(Size), N(Align), Extent(Offset), N(Flags),
        R(ExtraData), PlusOne(DwarfAddressSpace), R(Annotations), POINTER_AUTHENTICATION,
    ]
    CompositeType = 18, version: 2, extents: 4 => [
        N(Tag), R(Name), R(File), N(Line), R(Scope), R(BaseType), Extent(Size), N(Align), Extent(Offset), N(Flags),
        R(Elements), N(RuntimeLang), R(VtableHolder), R(TemplateParams), R(Identifier), R(Discriminator),
        R(DataLocation), R(Associated), R(Allocated), R(Rank), R(Annotations), N(NumExtraInhabitants),
        R(Specification), N(EnumKind), R(BitStride),
    ]
    SubroutineType = 19, version: 2 => [N(Flags), R(Types), N(Cc)]
    CompileUnit = 20 => [
        SourceLanguage, R(File), R(Producer), N(IsOptimized), R(Flags), N(RuntimeVersion), R(SplitDebugFilename),
        N(EmissionKind), R(Enums), R(RetainedTypes), Zero, R(Globals), R(Imports), N(DwoId), R(Macros),
        N(SplitDebugInlining), N(DebugInfoForProfiling), N(NameTableKind), N(RangesBaseAddress), R(Sysroot), R(Sdk),
        N(SourceLanguageVersion),
    ]
    Subprogram = 21, version: 6 => [
        R(Scope), R(Name), R(LinkageName), R(File), N(Line), R(Type), N(ScopeLine), R(ContainingType), N(SpFlags),
        N(VirtualIndex), N(Flags), R(Unit), R(TemplateParams), R(Declaration), R(RetainedNodes),
        Signed(ThisAdjustment), R(ThrownTypes), R(Annotations), R(TargetFuncName), N(KeyInstructions),
    ]
    LexicalBlock = 22 => [R(Scope), R(File), N(Line), N(Column)]
    LexicalBlockFile = 23 => [R(Scope), R(File), N(Discriminator)]
    Namespace = 24, flag: Some(ExportSymbols) => [R(Scope), R(Name)]
    TemplateTypeParameter = 25 => [R(Name), R(Type), N(Defaulted)]
    TemplateValueParameter = 26 => [N(Tag), R(Name), R(Type), N(Defaulted), R(Value)]
    GlobalVariable = 27, version: 4 => [
        R(Scope), R(Name), R(LinkageName), R(File), N(Line), R(Type), N(IsLocal), N(IsDefinition), R(Declaration),
        R(TemplateParams), N(Align), R(Annotations),
    ]
    LocalVariable = 28, version: 2 => [
        R(Scope), R(Name), R(File), N(Line), R(Type), N(Arg), N(Flags), N(Align), R(Annotations),
    ]
    Expression = 29, version: 6 => [Numbers]
    ObjCProperty = 30 => [R(Name), R(File), N(Line), R(Setter), R(Getter), N(Attributes), R(Type)]
    ImportedEntity = 31 => [N(Tag), R(Scope), R(Entity), N(Line), R(Name), R(File), R(Elements)]
    Module = 32 => [R(File), R(Scope), R(Name), R(ConfigMacros), R(IncludePath), R(Apinotes), N(Line), N(IsDecl)]
    Macro = 33 => [N(Type), N(Line), R(Name), R(Value)]
    MacroFile = 34 => [N(Type), N(Line), R(File), R(Nodes)]
    GlobalVariableExpression = 37 => [R(Var), R(Expr)]
    Label = 40, flag: Some(IsArtificial) => [
        R(Scope), R(Name), R(File), N(Line), N(Column), OrAllOnes(CoroSuspendIdx),
    ]
    StringType = 41, extents: 2 => [
        N(Tag), R(Name), R(StringLength), R(StringLengthExpression), R(StringLocationExpression), Extent(Size),
        N(Align), N(Encoding),
    ]
    CommonBlock = 44 => [R(Scope), R(Declaration), R(Name), R(File), N(Line)]
    GenericSubrange = 45 => [R(Count), R(LowerBound), R(UpperBound), R(Stride)]
    AssignId = 47 => []
    SubrangeType = 48, extents: 2 => [
        R(Name), R(File), N(Line), R(Scope), Extent(Size), N(Align), N(Flags), R(BaseType), R(LowerBound),
        R(UpperBound), R(Stride), R(Bias),
    ]
    FixedPointType = 49, extents: 2 => [
        N(Tag), R(Name), Extent(Size), N(Align), N(Encoding), N(Flags), N(Kind), Signed(Factor), Wide(Numerator),
        Wide(Denominator),
    ]
}

/// Stands for no number in the optional numbers of a node.
const ABSENT: u64 = u32::MAX as u64;

impl Layout {
    #[inline]
    pub fn pass<'a, P: MetadataPort<'a>>(&self, io: &mut P, node: &mut NodeBuf) -> Result {
        let flag = self.flag.map_or(0, |field| node.view().number(field) << 1);
        let header = io.pass(self.version | self.extents | flag | u64::from(node.view().is_distinct()))?;
        let optional = 1 | self.extents | self.flag.map_or(0, |_| 2);
        ensure!(header & !optional == self.version, "unknown version {} of a {} record", header >> 1, self.kind);
        node.set_distinct(header & 1 == 1);
        self.flag.map(|field| node.set_number(field, header >> 1 & 1));
        for &slot in self.slots {
            if !io.has(1, true) {
                break;
            }
            match slot {
                R(field) => reference(io, node, field, 1)?,
                N(field) => number(io, node, field, |number| number, Some)?,
                Extent(field) if header & self.extents != 0 => reference(io, node, field, 1)?,
                _ => rare(io, node, slot)?,
            }
        }
        Ok(())
    }
}

#[inline]
fn reference<'a, P: MetadataPort<'a>>(io: &mut P, node: &mut NodeBuf, field: Field, bias: u64) -> Result {
    let md = io.metadata(if P::READS { None } else { node.view().get(field) }, bias)?;
    if P::READS && md.is_some() {
        node.set(field, md);
    }
    Ok(())
}

#[inline]
fn number<'a, P: Port<'a>>(
    io: &mut P,
    node: &mut NodeBuf,
    field: Field,
    encode: impl FnOnce(u64) -> u64,
    decode: impl FnOnce(u64) -> Option<u64>,
) -> Result {
    let stored = io.pass(if P::READS { 0 } else { encode(node.view().number(field)) })?;
    if P::READS {
        let fits = |&number: &u64| number <= u32::MAX.into() || matches!(field, AtomGroup | DwoId);
        node.set_number(field, decode(stored).filter(fits).ok_or_else(|| invalid(field.keyword(), stored))?);
    }
    Ok(())
}

fn rare<'a, P: MetadataPort<'a>>(io: &mut P, node: &mut NodeBuf, slot: Slot) -> Result {
    let ctx = io.ctx();
    match slot {
        R(_) | N(_) => unreachable!("these are common"),
        Required(field) => reference(io, node, field, 0)?,
        Extent(field) => {
            let bits = Some(io.pass(0)?).filter(|&bits| bits != 0);
            node.set(field, bits.map(|bits| ctx.md_constant(ctx.small_int(truefold_ir::Type::I64, bits as i64))));
        }
        Signed(field) => number(io, node, field, |bits| bits as i32 as u64, |stored| Some(stored & ABSENT))?,
        OrAllOnes(field) => {
            let encode = |number| if number == ABSENT { u64::MAX } else { number };
            number(io, node, field, encode, |stored| Some(if stored == u64::MAX { ABSENT } else { stored }))?;
        }
        PlusOne(field) => {
            number(io, node, field, |number| (number + 1) & ABSENT, |stored| stored.checked_sub(1).or(Some(ABSENT)))?;
        }
        Wide(field) => integer(io, node, field, |io, _, int| {
            let sizes = io.pass(word_count(int) << 32 | u64::from(int.width()))?;
            wide(io, int, int_width(sizes & ABSENT)?, Some(sizes >> 32))
        })?,
        NamedValue => integer(io, node, Value, |io, node, int| {
            let width = int_width(io.pass(int.width().into())?)?;
            reference(io, node, Name, 1)?;
            wide(io, int, width, None)
        })?,
        Packed(parts) => {
            let pack = |all: u64, &(field, width): &(Field, u32)| all << width | node.view().number(field);
            let mut packed = io.pass(parts.iter().rev().fold(0, pack))?;
            for &(field, width) in parts {
                node.set_number(field, packed & ((1 << width) - 1));
                packed >>= width;
            }
        }
        SourceLanguage => {
            const IS_NAME: u64 = 1 << 63;
            let name = node.view().number(SourceLanguageName);
            let stored = io.pass(if name != 0 { name | IS_NAME } else { node.view().number(Language) })?;
            node.set_number(if stored & IS_NAME != 0 { SourceLanguageName } else { Language }, stored & ABSENT);
        }
        Zero => io.fixed(0, "value of a retired field")?,
        Items => items(io, node)?,
        Numbers if P::READS => {
            while io.has(1, false) {
                node.push_element(io.pass(0)?);
            }
        }
        Numbers => node.view().elements().try_for_each(|element| io.pass(element).map(drop))?,
    }
    Ok(())
}

/// Lets `pass` treat a field that holds an integer constant as an integer.
fn integer<'a, P: Port<'a>>(
    io: &mut P,
    node: &mut NodeBuf,
    field: Field,
    pass: impl FnOnce(&mut P, &mut NodeBuf, &mut Int) -> Result,
) -> Result {
    let ctx = io.ctx();
    let held = node.view().get(field).and_then(|md| ctx.as_int(ctx.md_as_constant(md)?));
    let mut int = held.cloned().unwrap_or(Int::zero(1));
    pass(io, node, &mut int)?;
    if P::READS {
        node.set(field, ctx.md_constant(ctx.int(truefold_ir::Type::int(int.width()), int)));
    }
    Ok(())
}

/// Passes the items of a node. They are the whole record of a tuple.
#[inline]
pub fn items<'a, P: MetadataPort<'a>>(io: &mut P, node: &mut NodeBuf) -> Result {
    if !P::READS {
        return node.view().items().try_for_each(|item| io.metadata(item, 1).map(drop));
    }
    while io.has(1, false) {
        node.push_item(io.metadata(None, 1)?);
    }
    Ok(())
}

/// The debug location of an instruction, which is stored after it and has no number.
#[derive(Default)]
pub struct Place {
    pub line: u32,
    pub column: u16,
    pub scope: Option<Md>,
    pub inlined_at: Option<Md>,
    pub is_implicit: bool,
    pub atom_group: u64,
    pub atom_rank: u8,
}

impl Place {
    #[inline]
    pub fn layout<'a>(&mut self, io: &mut impl MetadataPort<'a>) -> Result {
        io.field(&mut self.line)?;
        io.field(&mut self.column)?;
        self.scope = io.metadata(self.scope, 1)?;
        self.inlined_at = io.metadata(self.inlined_at, 1)?;
        io.field(&mut self.is_implicit)?;
        if io.has(2, self.atom_group != 0 || self.atom_rank != 0) {
            io.field(&mut self.atom_group)?;
            io.field(&mut self.atom_rank)?;
        }
        Ok(())
    }
}
