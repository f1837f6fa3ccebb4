//! Every kind of node with its fields. Readers, writers and the verifier all work from this table.

use super::dwarf::*;
use super::field::Field::{self, *};
use super::field::FieldType::{self, Bool, Bound, ExpressionBound, Extent, Named, NonNull, Reference, Text, Wide};
use super::field::{FieldSpec, Layout, Shown};
use crate::keywords;

const U16: FieldType = FieldType::Unsigned(u16::MAX as u64);
const U32: FieldType = FieldType::Unsigned(u32::MAX as u64);
const U64: FieldType = FieldType::Unsigned(u64::MAX);
const ABSENT: u64 = u32::MAX as u64;
const DI_FLAGS: FieldType = FieldType::Flags(&FLAG);
const ANY: u32 = u32::MAX;
const RATIONAL: u32 = 2;
const VIRTUAL: u32 = 3;

/// Each entry is `Kind "spelling" [operands that come first] { fields in the order that they print }`.
macro_rules! schema {
    ($($kind:ident $text:literal [$($first:ident),*] {
        $($field:ident: $ty:expr $(=> $($rule:ident $(($($arg:expr),*))?)+)?,)*
    })*) => {
        keywords! {
            /// The kind of a metadata node.
            pub enum NodeKind { $($kind = $text,)* }
        }

        static LAYOUTS: [Layout; NodeKind::ALL.len()] = [$(Layout::new(
            &[$(spec($field, $ty) $($(.$rule($($($arg),*)?))+)?),*],
            &[$($first),*],
        )),*];
    };
}

const fn spec(field: Field, ty: FieldType) -> FieldSpec {
    FieldSpec { field, ty, default: 0, required: false, shown: Shown::IfSet }
}

schema! {
    Tuple "{}" [] {}
    Location "DILocation" [] {
        Line: U32 => always, Column: U16, Scope: NonNull => required always, InlinedAt: Reference,
        IsImplicitCode: Bool, AtomGroup: U64, AtomRank: FieldType::Unsigned(255),
    }
    Expression "DIExpression" [] {}
    LocalVariable "DILocalVariable" [Scope] {
        Name: Text, Arg: U16, Scope: NonNull => required always, File: Reference, Line: U32, Type: Reference,
        Flags: DI_FLAGS, Align: U32, Annotations: Reference,
    }
    LexicalBlock "DILexicalBlock" [File] {
        Scope: NonNull => required always, File: Reference, Line: U32, Column: U16,
    }
    DerivedType "DIDerivedType" [File, Scope, Name, Size, Offset] {
        Tag: Named(&TAG) => required always, Name: Text, Scope: Reference, File: Reference, Line: U32,
        BaseType: Reference => required always, Size: Extent, Align: U32, Offset: Extent, Flags: DI_FLAGS,
        ExtraData: Reference, DwarfAddressSpace: U32 => or(ABSENT), Annotations: Reference,
        PtrAuthKey: FieldType::Unsigned(7),
        PtrAuthIsAddressDiscriminated: Bool => shown(Shown::With(PtrAuthKey, ANY)),
        PtrAuthExtraDiscriminator: U16,
        PtrAuthIsaPointer: Bool => shown(Shown::With(PtrAuthKey, ANY)),
        PtrAuthAuthenticatesNullValues: Bool => shown(Shown::With(PtrAuthKey, ANY)),
    }
    Subprogram "DISubprogram" [File, Scope, Name, LinkageName, Type, Unit, Declaration, RetainedNodes] {
        Name: Text, LinkageName: Text, Scope: Reference => always, File: Reference, Line: U32, Type: Reference,
        ScopeLine: U32, ContainingType: Reference, VirtualIndex: U32 => shown(Shown::With(SpFlags, VIRTUAL)),
        ThisAdjustment: FieldType::Signed, Flags: DI_FLAGS, SpFlags: FieldType::Flags(&SUBPROGRAM_FLAG) => always,
        Unit: Reference, TemplateParams: Reference, Declaration: Reference, RetainedNodes: Reference,
        ThrownTypes: Reference, Annotations: Reference, TargetFuncName: Text, KeyInstructions: Bool,
    }
    AssignId "DIAssignID" [] {}
    SubroutineType "DISubroutineType" [] {
        Flags: DI_FLAGS, Cc: Named(&CONVENTION), Types: Reference => required always,
    }
    CompositeType "DICompositeType" [File, Scope, Name, Size, Offset] {
        Tag: Named(&TAG) => required always, Name: Text, Scope: Reference, File: Reference, Line: U32,
        BaseType: Reference, Size: Extent, Align: U32, Offset: Extent, NumExtraInhabitants: U32, Flags: DI_FLAGS,
        Elements: Reference, RuntimeLang: Named(&LANGUAGE), VtableHolder: Reference, TemplateParams: Reference,
        Identifier: Text, Discriminator: Reference, DataLocation: Reference, Associated: Reference,
        Allocated: Reference, Rank: Bound, Annotations: Reference, Specification: Reference,
        EnumKind: Named(&ENUM_KIND) => or(ABSENT), BitStride: Reference,
    }
    BasicType "DIBasicType" [] {
        Tag: Named(&TAG) => or(TAG.of("base_type")), Name: Text, Size: Extent, Align: U32, DataSize: U32,
        Encoding: Named(&ENCODING), NumExtraInhabitants: U32, Flags: DI_FLAGS,
    }
    FixedPointType "DIFixedPointType" [] {
        Tag: Named(&TAG) => or(TAG.of("base_type")), Name: Text, Size: Extent, Align: U32,
        Encoding: Named(&ENCODING), Flags: DI_FLAGS, Kind: Named(&FIXED_POINT) => always, Factor: FieldType::Signed,
        Numerator: Wide => shown(Shown::With(Kind, RATIONAL)), Denominator: Wide => shown(Shown::With(Kind, RATIONAL)),
    }
    StringType "DIStringType" [Name, Size] {
        Tag: Named(&TAG) => or(TAG.of("string_type")), Name: Text, StringLength: Reference,
        StringLengthExpression: Reference, StringLocationExpression: Reference, Size: Extent, Align: U32,
        Encoding: Named(&ENCODING),
    }
    SubrangeType "DISubrangeType" [] {
        Name: Text, File: Reference, Line: U32, Scope: Reference, Size: Extent, Align: U32, Flags: DI_FLAGS,
        BaseType: Reference => always, LowerBound: Bound, UpperBound: Bound, Stride: Bound, Bias: Bound,
    }
    Subrange "DISubrange" [] {
        Count: Bound, LowerBound: Bound, UpperBound: Bound, Stride: Bound,
    }
    GenericSubrange "DIGenericSubrange" [] {
        Count: ExpressionBound, LowerBound: ExpressionBound, UpperBound: ExpressionBound, Stride: ExpressionBound,
    }
    Enumerator "DIEnumerator" [] {
        Name: Text => required always, Value: Wide => required always, IsUnsigned: Bool,
    }
    File "DIFile" [] {
        Filename: Text => required always, Directory: Text => required always, ChecksumKind: Named(&CHECKSUM),
        Checksum: Text => shown(Shown::With(ChecksumKind, ANY)), Source: FieldType::Source,
    }
    CompileUnit "DICompileUnit" [] {
        Language: Named(&LANGUAGE) => shown(Shown::Without(SourceLanguageName, ANY)),
        SourceLanguageName: Named(&LANGUAGE_NAME), SourceLanguageVersion: U32, File: NonNull => required always,
        Producer: Text, IsOptimized: Bool => always, Flags: Text, RuntimeVersion: U32 => always,
        SplitDebugFilename: Text, EmissionKind: Named(&EMISSION) => always, Enums: Reference,
        RetainedTypes: Reference, Globals: Reference, Imports: Reference, Macros: Reference, DwoId: U64,
        SplitDebugInlining: Bool => or(1), DebugInfoForProfiling: Bool, NameTableKind: Named(&NAME_TABLE),
        RangesBaseAddress: Bool, Sysroot: Text, Sdk: Text,
    }
    LexicalBlockFile "DILexicalBlockFile" [File] {
        Scope: NonNull => required always, File: Reference, Discriminator: U32 => required always,
    }
    Namespace "DINamespace" [] {
        Name: Text, Scope: Reference => required always, ExportSymbols: Bool,
    }
    CommonBlock "DICommonBlock" [] {
        Scope: Reference => required always, Declaration: Reference => always, Name: Text, File: Reference, Line: U32,
    }
    Macro "DIMacro" [] {
        Type: Named(&MACINFO) => required always, Line: U32, Name: Text => required, Value: Text,
    }
    MacroFile "DIMacroFile" [] {
        Type: Named(&MACINFO) => or(MACINFO.of("start_file")) shown(Shown::Never), Line: U32,
        File: Reference => required always, Nodes: Reference,
    }
    Module "DIModule" [File] {
        Scope: Reference => required always, Name: Text => required, ConfigMacros: Text, IncludePath: Text,
        Apinotes: Text, File: Reference, Line: U32, IsDecl: Bool,
    }
    TemplateTypeParameter "DITemplateTypeParameter" [] {
        Name: Text, Type: Reference => required always, Defaulted: Bool,
    }
    TemplateValueParameter "DITemplateValueParameter" [] {
        Tag: Named(&TAG) => or(TAG.of("template_value_parameter")), Name: Text, Type: Reference, Defaulted: Bool,
        Value: Reference => required always,
    }
    GlobalVariable "DIGlobalVariable" [Scope] {
        Name: Text, LinkageName: Text, Scope: Reference => always, File: Reference, Line: U32, Type: Reference,
        IsLocal: Bool => always, IsDefinition: Bool => or(1) always, Declaration: Reference,
        TemplateParams: Reference, Align: U32, Annotations: Reference,
    }
    GlobalVariableExpression "DIGlobalVariableExpression" [] {
        Var: Reference => required, Expr: Reference => required,
    }
    Label "DILabel" [] {
        Scope: NonNull => required always, Name: Text => required, File: Reference => required, Line: U32 => required,
        Column: U16, IsArtificial: Bool, CoroSuspendIdx: U32 => or(ABSENT),
    }
    ObjCProperty "DIObjCProperty" [] {
        Name: Text, File: Reference, Line: U32, Setter: Text, Getter: Text, Attributes: U32, Type: Reference,
    }
    ImportedEntity "DIImportedEntity" [] {
        Tag: Named(&TAG) => required always, Name: Text, Scope: Reference => required always, Entity: Reference,
        File: Reference, Line: U32, Elements: Reference,
    }
    Generic "GenericDINode" [] {
        Tag: Named(&TAG) => required always, Header: Text,
    }
}

impl NodeKind {
    /// The fields, in the order that they print.
    #[inline]
    pub fn fields(self) -> &'static [FieldSpec] {
        self.layout().fields
    }

    /// Whether nodes of this kind have the field.
    #[inline]
    pub fn has(self, field: Field) -> bool {
        self.layout().words[field as usize] != 0
    }

    #[inline]
    pub(super) fn layout(self) -> &'static Layout {
        &LAYOUTS[self as usize]
    }
}
