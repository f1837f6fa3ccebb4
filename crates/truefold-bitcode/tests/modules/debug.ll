source_filename = "debug.c"

@count = global i32 0, !dbg !20

define i32 @area(i32 %w, i32 %h) !dbg !10 {
entry:
  %slot = alloca i32, align 4, !DIAssignID !40
    #dbg_assign(i32 poison, !13, !DIExpression(), !40, ptr %slot, !DIExpression(DW_OP_deref), !30)
    #dbg_declare(ptr %slot, !14, !DIExpression(), !30)
    #dbg_value(i32 %product, !13, !DIExpression(), !30)
  %product = mul i32 %w, %h, !dbg !30
    #dbg_value(i32 %product, !13, !DIExpression(), !30)
    #dbg_value(!DIArgList(i32 %w, i32 3), !13, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !30)
    #dbg_value(!{}, !13, !DIExpression(), !30)
    #dbg_label(!15, !30)
  store i32 %product, ptr %slot, align 4, !dbg !30
  ret i32 %product, !dbg !31
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!others = !{!50, !51, !52, !53, !54, !55, !56, !57, !58, !59, !60, !61, !62}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "hand", isOptimized: true, emissionKind: FullDebug, globals: !{!20}, imports: !{!22}, macros: !{!24}, dwoId: 81985529216486895, splitDebugInlining: false, sysroot: "/")
!2 = !DIFile(filename: "debug.c", directory: "src", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff", source: "")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64, dwarfAddressSpace: 0)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "link", file: !2, line: 2, size: 64, elements: !{!6}, templateParams: !{!7, !8}, identifier: "link")
!6 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !5, baseType: !4, size: 64, offset: 8, flags: DIFlagPublic)
!7 = !DITemplateTypeParameter(name: "T", type: !3, defaulted: true)
!8 = !DITemplateValueParameter(name: "N", type: !3, value: i32 4)
!10 = distinct !DISubprogram(name: "area", scope: !23, file: !2, line: 5, type: !11, scopeLine: 6, thisAdjustment: -8, spFlags: DISPFlagDefinition, unit: !1, retainedNodes: !{!13, !15}, keyInstructions: true)
!11 = !DISubroutineType(cc: DW_CC_normal, types: !{!3, null})
!12 = distinct !DILexicalBlock(scope: !10, file: !2, line: 6, column: 3)
!13 = !DILocalVariable(name: "w", arg: 1, scope: !10, file: !2, line: 5, type: !3)
!14 = !DILocalVariable(name: "first", scope: !12, type: !4, align: 64)
!15 = !DILabel(scope: !10, name: "again", file: !2, line: 7, column: 2, isArtificial: true, coroSuspendIdx: 0)
!16 = !DILexicalBlockFile(scope: !12, file: !2, discriminator: 2)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "count", scope: !1, file: !2, line: 1, type: !3, isLocal: false, isDefinition: true)
!22 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !1, entity: !23, file: !2, line: 3)
!23 = !DINamespace(name: "shapes", scope: null, exportSymbols: true)
!24 = !DIMacroFile(file: !2, nodes: !{!25})
!25 = !DIMacro(type: DW_MACINFO_define, line: 1, name: "ONE", value: "1")
!30 = !DILocation(line: 6, column: 9, scope: !12)
!31 = !DILocation(line: 70000, column: 1, scope: !16, inlinedAt: !32, isImplicitCode: true, atomGroup: 3, atomRank: 1)
!32 = distinct !DILocation(line: 8, scope: !10)
!40 = distinct !DIAssignID()
!50 = !DIEnumerator(name: "huge", value: 340282366920938463463374607431768211455, isUnsigned: true)
!51 = !DIEnumerator(name: "low", value: -3)
!52 = !DISubrange(count: 4, lowerBound: -1)
!53 = !DIGenericSubrange(count: 2, lowerBound: 1, stride: 4)
!54 = !DISubrangeType(name: "digit", size: 8, baseType: !3, lowerBound: i64 0, upperBound: i64 9)
!55 = !DIFixedPointType(name: "third", size: 16, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: 1, denominator: 3)
!56 = !DIStringType(name: "word", size: 40)
!57 = !DIModule(scope: null, name: "unit", configMacros: "-DX", includePath: "inc", apinotes: "notes", line: 4)
!58 = !DICommonBlock(scope: !10, declaration: !21, name: "shared", file: !2, line: 9)
!59 = !DIObjCProperty(name: "size", file: !2, line: 3, setter: "put", getter: "take", attributes: 5, type: !3)
!60 = !GenericDINode(tag: DW_TAG_entry_point, header: "head", operands: {!3, null})
!61 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !4, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 99, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!62 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "level", baseType: !3, elements: !{!51}, enumKind: DW_APPLE_ENUM_KIND_Closed)
