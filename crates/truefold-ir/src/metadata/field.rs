//! The fields of debug nodes, and where each lies in a node's words.

use super::dwarf::Vocabulary;
use crate::keywords;

keywords! {
    /// The name of a field of a debug node.
    pub enum Field {
        Align="align", Allocated="allocated", Annotations="annotations", Apinotes="apinotes", Arg="arg",
        Associated="associated", AtomGroup="atomGroup", AtomRank="atomRank", Attributes="attributes",
        BaseType="baseType", Bias="bias", BitStride="bitStride", Cc="cc", Checksum="checksum",
        ChecksumKind="checksumkind", Column="column", ConfigMacros="configMacros", ContainingType="containingType",
        CoroSuspendIdx="coroSuspendIdx", Count="count", DataLocation="dataLocation", DataSize="dataSize",
        DebugInfoForProfiling="debugInfoForProfiling", Declaration="declaration", Defaulted="defaulted",
        Denominator="denominator", Directory="directory", Discriminator="discriminator",
        DwarfAddressSpace="dwarfAddressSpace", DwoId="dwoId", Elements="elements", EmissionKind="emissionKind",
        Encoding="encoding", Entity="entity", EnumKind="enumKind", Enums="enums", ExportSymbols="exportSymbols",
        Expr="expr", ExtraData="extraData", Factor="factor", File="file", Filename="filename", Flags="flags",
        Getter="getter", Globals="globals", Header="header", Identifier="identifier", Imports="imports",
        IncludePath="includePath", InlinedAt="inlinedAt", IsArtificial="isArtificial", IsDecl="isDecl",
        IsDefinition="isDefinition", IsImplicitCode="isImplicitCode", IsLocal="isLocal", IsOptimized="isOptimized",
        IsUnsigned="isUnsigned", KeyInstructions="keyInstructions", Kind="kind", Language="language", Line="line",
        LinkageName="linkageName", LowerBound="lowerBound", Macros="macros", Name="name",
        NameTableKind="nameTableKind", Nodes="nodes", NumExtraInhabitants="num_extra_inhabitants",
        Numerator="numerator", Offset="offset", Producer="producer",
        PtrAuthAuthenticatesNullValues="ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator="ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated="ptrAuthIsAddressDiscriminated", PtrAuthIsaPointer="ptrAuthIsaPointer",
        PtrAuthKey="ptrAuthKey", RangesBaseAddress="rangesBaseAddress", Rank="rank", RetainedNodes="retainedNodes",
        RetainedTypes="retainedTypes", RuntimeLang="runtimeLang", RuntimeVersion="runtimeVersion", Scope="scope",
        ScopeLine="scopeLine", Sdk="sdk", Setter="setter", Size="size", Source="source",
        SourceLanguageName="sourceLanguageName", SourceLanguageVersion="sourceLanguageVersion", SpFlags="spFlags",
        Specification="specification", SplitDebugFilename="splitDebugFilename",
        SplitDebugInlining="splitDebugInlining", Stride="stride", StringLength="stringLength",
        StringLengthExpression="stringLengthExpression", StringLocationExpression="stringLocationExpression",
        Sysroot="sysroot", Tag="tag", TargetFuncName="targetFuncName", TemplateParams="templateParams",
        ThisAdjustment="thisAdjustment", ThrownTypes="thrownTypes", Type="type", Types="types", Unit="unit",
        UpperBound="upperBound", Value="value", Var="var", VirtualIndex="virtualIndex", VtableHolder="vtableHolder",
    }
}

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldType {
    /// A number up to this one.
    Unsigned(u64),
    /// The bits of an `i32`.
    Signed,
    /// Zero or one.
    Bool,
    /// A number that may have a name.
    Named(&'static Vocabulary),
    /// A union of named bits.
    Flags(&'static Vocabulary),
    /// Any metadata, or none.
    Reference,
    /// Any metadata.
    NonNull,
    /// A string. An empty one is stored as none.
    Text,
    /// A string, which is told from none even if it is empty.
    Source,
    /// An integer constant of any width.
    Wide,
    /// A reference, where an integer constant is written as an unsigned number.
    Extent,
    /// A reference, where an integer constant is written as a signed number.
    Bound,
    /// A reference, where the expression `DW_OP_consts, N` is written as `N`.
    ExpressionBound,
}

impl FieldType {
    /// Whether the field holds metadata rather than a number.
    pub const fn is_metadata(self) -> bool {
        !matches!(self, Self::Unsigned(_) | Self::Signed | Self::Bool | Self::Named(_) | Self::Flags(_))
    }

    pub(super) const fn is_two_words(self) -> bool {
        matches!(self, Self::Unsigned(max) if max > u32::MAX as u64)
    }
}

/// When the text form shows a field.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shown {
    /// Unless it has its default value.
    IfSet,
    /// Whatever its value.
    Always,
    /// Not at all.
    Never,
    /// If it is set, or if that field has any of these bits.
    With(Field, u32),
    /// If that field has none of these bits.
    Without(Field, u32),
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    /// Its name.
    pub field: Field,
    /// What it holds.
    pub ty: FieldType,
    /// The number that it holds until it is set. For an optional number this is `u32::MAX`.
    pub default: u32,
    /// Whether the text form must give it.
    pub required: bool,
    /// When the text form shows it.
    pub shown: Shown,
}

impl FieldSpec {
    pub(super) const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub(super) const fn shown(self, shown: Shown) -> Self {
        Self { shown, ..self }
    }

    pub(super) const fn always(self) -> Self {
        self.shown(Shown::Always)
    }

    pub(super) const fn or(self, default: u64) -> Self {
        Self { default: default as u32, ..self }
    }
}

/// A node is a header word, the words of its fields, and then its list if it has one.
pub(super) struct Layout {
    pub fields: &'static [FieldSpec],
    /// For each field name, its first word, or zero.
    pub words: [u8; Field::ALL.len()],
    /// Bit N is set if word N starts a field of two words.
    pub doubles: u32,
    /// Bit N is set if word N holds metadata.
    pub reference_mask: u32,
    /// The words that hold metadata, in the order that LLVM numbers operands, and then zeros.
    pub references: [u8; 20],
    /// Where the list starts.
    pub len: usize,
}

impl Layout {
    /// The fields in `first` are the first operands, and the others follow in the order that they print.
    pub const fn new(fields: &'static [FieldSpec], first: &[Field]) -> Self {
        let words = [0; Field::ALL.len()];
        let mut layout = Self { fields, words, doubles: 0, reference_mask: 0, references: [0; 20], len: 1 };
        let (mut at, mut references) = (0, first.len());
        while at < fields.len() {
            let FieldSpec { field, ty, .. } = fields[at];
            layout.words[field as usize] = layout.len as u8;
            if ty.is_metadata() {
                let mut place = 0;
                while place < first.len() && first[place] as u8 != field as u8 {
                    place += 1;
                }
                if place == first.len() {
                    place = references;
                    references += 1;
                }
                layout.references[place] = layout.len as u8;
                layout.reference_mask |= 1 << layout.len;
            }
            layout.doubles |= (ty.is_two_words() as u32) << layout.len;
            layout.len += 1 + ty.is_two_words() as usize;
            at += 1;
        }
        layout
    }
}
