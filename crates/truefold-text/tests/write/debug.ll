source_filename = "debug"

@g = global i32 0, !dbg !0

define void @f(i32 %x) !dbg !14 {
  %slot = alloca i32, align 4, !DIAssignID !17
    #dbg_assign(i32 %x, !18, !DIExpression(), !17, ptr %slot, !DIExpression(), !19)
    #dbg_value(!DIArgList(i32 %x, i32 1), !18, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_convert, 8, DW_ATE_signed, DW_OP_stack_value), !19)
    #dbg_declare(!20, !18, !DIExpression(DW_OP_LLVM_fragment, 0, 8), !19)
    #dbg_label(!21, !19)
  store i32 0, ptr %slot, align 4, !dbg !22
  ret void, !dbg !25
}

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!6}
!others = !{!7, !8, !9, !10, !11, !12, !13}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "g", scope: !2, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, dwoId: 18446744073709551615, splitDebugInlining: false)
!3 = !DIFile(filename: "f.c", directory: "", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef", source: "")
!4 = !{!0}
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !{i32 2, !"Debug Info Version", i32 3}
!7 = !DIEnumerator(name: "top", value: 18446744073709551615, isUnsigned: true)
!8 = !DIEnumerator(name: "low", value: -5)
!9 = !DISubrange(count: -1, lowerBound: 0)
!10 = !DIGenericSubrange(count: 4, lowerBound: -1, stride: !DIExpression(DW_OP_deref))
!11 = !GenericDINode(tag: 65000, header: "h", operands: {!5, null})
!12 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, dwarfAddressSpace: 0)
!13 = !DISubrangeType(name: "digit", baseType: !5, lowerBound: i64 0, upperBound: i64 9)
!14 = distinct !DISubprogram(name: "f", scope: !3, file: !3, line: 1, type: !15, virtualIndex: 0, thisAdjustment: -8, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagDefinition, unit: !2)
!15 = !DISubroutineType(types: !16)
!16 = !{null, !5}
!17 = distinct !DIAssignID()
!18 = !DILocalVariable(name: "x", arg: 1, scope: !14, type: !5)
!19 = !DILocation(line: 0, scope: !14)
!20 = !{}
!21 = !DILabel(scope: !14, name: "l", file: !3, line: 2)
!22 = !DILocation(line: 4000000000, column: 2, scope: !23, inlinedAt: !24)
!23 = distinct !DILexicalBlock(scope: !14, file: !3, line: 2)
!24 = distinct !DILocation(line: 1, scope: !14)
!25 = !DILocation(line: 3, scope: !14, isImplicitCode: true)
