//! Misuse of the library gives an `Err`, and leaves a valid module. What does not compile is in the crate's docs.

use truefold::{Access, AtomicOp, AtomicOrdering, Attribute, ConstantKind, DebugNode, Linkage, Node, Properties};
use truefold::{Error, Flags, Function, Module, Opcode, Predicate, Result, Signature, Type};

const MODULE: &str = r#"
%named = type { i32, ptr }
@variable = global %named zeroinitializer
declare i32 @callee(i32, ...)
declare void @llvm.assume(i1)

define i32 @f(i32 %x, i8 %byte, ptr %p, <2 x float> %v, %named %whole) {
entry:
  %sum = add i32 %x, 1
  %field = getelementptr %named, ptr %p, i32 0, i32 1
  store i32 %sum, ptr %field
  %small = icmp ult i32 %sum, 10
  br i1 %small, label %more, label %end
more:
  call void @llvm.assume(i1 %small)
  %called = call i32 (i32, ...) @callee(i32 %sum, i8 %byte)
  switch i32 %called, label %end [ i32 3, label %more ]
end:
  %r = phi i32 [ %sum, %entry ], [ %called, %more ]
  ret i32 %r
}"#;

#[track_caller]
fn refused(cause: &str, pass: impl Fn(&mut Function<'_>) -> Result<()> + Sync) {
    let mut module = Module::read(MODULE).unwrap();
    let before = module.to_string();
    let error = module.run_pass(|f| f.position_before(f.insts()[1]).and_then(|()| pass(f))).unwrap_err().to_string();
    assert!(error.starts_with("in @f: ") && error.contains(cause), "{error}");
    assert_eq!(module.to_string(), before);
}

#[test]
fn wrong_types_are_refused_at_once() {
    refused("'add' of (i32, i8)", |f| f.binary(Opcode::Add, f.arg(0)?, f.arg(1)?).map(drop));
    refused("'add' of (i32, i8)", |f| f.binary(Opcode::Add, f.int(Type::I32, 1)?, f.int(Type::I8, 1)?).map(drop));
    refused("'zext' of (i32) to i8", |f| f.cast(Opcode::ZExt, f.arg(0)?, Type::I8).map(drop));
    refused("'fcmp' of (i32, i32)", |f| f.compare(Predicate::FOlt, f.arg(0)?, f.arg(0)?).map(drop));
    refused("no binary operator", |f| f.binary(Opcode::Store, f.arg(0)?, f.arg(2)?).map(drop));
    refused("cannot be 'exact'", |f| f.binary_with(Opcode::Add, Flags::EXACT, f.arg(0)?, f.arg(0)?).map(drop));
    refused("must be a pointer", |f| f.load(Type::I8, f.arg(0)?).map(drop));
    refused("has no member 2", |f| f.extract_value(f.arg(4)?, 2).map(drop));
    refused("expected i32, found i8", |f| f.call("callee", &[f.arg(1)?]).map(drop));
    refused("the call has 0 arguments", |f| f.call("callee", &[]).map(drop));
    refused("is no function", |f| f.call("variable", &[]).map(drop));
    refused("cannot give i8", |f| f.intrinsic("llvm.sqrt", Type::I8, &[f.arg(1)?]).map(drop));
    refused("constant number", |f| f.intrinsic("llvm.abs", Type::I8, &[f.arg(1)?, f.insts()[3].into()]).map(drop));
    refused("expected i32, found i8", |f| f.replace(f.insts()[0], f.arg(1)?));
    refused("constant i32", |f| f.set_operand(f.insts()[1], 2, f.arg(0)?));
    refused("no argument 5", |f| f.arg(5).map(drop));
}

#[test]
fn types_that_llvm_lacks_are_refused() {
    refused("no integer has 0 bits", |f| f.zero(Type::Int(0)).map(drop));
    refused("no address space", |f| f.zero(Type::Ptr(u32::MAX)).map(drop));
    refused("a vector has", |f| f.zero(Type::vector(0, Type::I8)).map(drop));
    refused("void has no size", |f| f.alloca(Type::array(2, Type::Void)).map(drop));
    refused("nest at most", |f| f.zero((0..300).fold(Type::I8, |ty, _| Type::array(1, ty))).map(drop));
    let foreign = Module::read(MODULE).unwrap().inspect(|f| f.ty(f.args()[4])).remove(0);
    refused("%named belongs to another module", |f| f.alloca(foreign.clone()).map(drop));
}

#[test]
fn what_is_erased_is_out_of_reach() {
    refused("it is in use", |f| f.erase(f.insts()[0]));
    refused("cannot replace itself", |f| f.replace(f.insts()[0], f.insts()[0]));
    refused("was erased", |f| {
        let sum = f.insts()[0];
        f.replace(sum, f.arg(0)?)?;
        f.unary(Opcode::Freeze, sum.into()).map(drop)
    });
    refused("before an erased instruction", |f| {
        f.replace(f.insts()[1], f.arg(2)?)?;
        f.unary(Opcode::Freeze, f.arg(0)?).map(drop)
    });
}

#[test]
fn a_function_that_is_left_invalid_is_put_back() {
    refused("does not end in a terminator", |f| f.erase(f.insts()[9]));
    refused("does not dominate its use\n  %sum = add", |f| f.set_operand(f.insts()[0], 0, f.insts()[6]));
    refused("one entry for each edge", |f| f.set_incoming(f.insts()[8], &[]));
    refused("only come at the end", |f| f.unreachable());
    refused("does not end in a terminator", |f| {
        f.add_block("open").and_then(|_| f.known(f.arg(0)?, f.insts()[0])).map(drop)
    });
}

#[test]
fn a_failed_definition_leaves_no_trace() {
    let (mut module, signature) = (Module::read(MODULE).unwrap(), Signature::new(Type::I8, [Type::I8]));
    let before = module.to_string();
    let count = |f: &mut Function<'_>| f.intrinsic("llvm.ctpop", Type::I8, &[f.arg(0)?]).and_then(|bits| f.ret(bits));
    assert!(module.define("g", signature.clone(), |f| count(f).and(Err(Error::custom("no")))).is_err());
    for name in ["f", "variable", "callee", "", "a\0", "llvm.g"] {
        assert!(module.define(name, signature.clone(), count).is_err(), "{name}");
    }
    assert_eq!(module.to_string(), before);

    module.declare("early", signature.clone()).unwrap();
    module.define("g", signature.clone(), count).unwrap();
    module.define("early", signature, |f| f.call("g", &f.args()).and_then(|result| f.ret(result))).unwrap();
    assert_eq!(survives(&module).inspect(|f| f.name()), ["f", "g", "early"]);
}

#[test]
fn an_error_names_its_function_and_block() {
    refused("in @f: in block %entry: 'add' of", |f| f.binary(Opcode::Add, f.arg(0)?, f.arg(1)?).map(drop));
    refused("in @f: in block %end: a block does not end", |f| f.erase(f.insts()[9]));
}

#[test]
fn what_no_global_can_say_is_refused() {
    let mut module = Module::read(MODULE).unwrap();
    let (before, foreign) = (module.to_string(), Module::new().context().int(Type::I8, 1).unwrap());
    type Change<'c> = &'c dyn Fn(&mut Properties);
    let changes: [(&str, Change<'_>, &str); 7] = [
        ("callee", &|it| it.linkage = Linkage::Internal, "a declaration cannot"),
        ("f", &|it| it.is_constant = true, "what only a variable has"),
        ("f", &|it| it.attributes.function.push("nounwind cold".into()), "more follows"),
        ("f", &|it| it.attributes.param(0).push("nonnull".into()), "nonnull"),
        ("f", &|it| it.attributes.param(2).push(Attribute::Typed("noalias".into(), Type::I8)), "takes a type"),
        ("variable", &|it| it.align = Some(3), "power of two"),
        ("variable", &|it| it.initializer = Some(foreign), "another module"),
    ];
    for (name, change, cause) in changes {
        let error = module.update(name, change).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(module.to_string(), before);
    assert!(module.add_struct("named", None, false).is_err() && module.rename("f", "callee").is_err());
}

#[test]
fn constants_and_nodes_are_checked() {
    let module = Module::new();
    let (context, one) = (module.context(), module.context().int(Type::I8, 1).unwrap());
    let kinds = [
        ConstantKind::Aggregate(Type::array(2, Type::I8), vec![one]),
        ConstantKind::Aggregate(Type::I8, vec![]),
        ConstantKind::Int(Type::I8, vec![256]),
        ConstantKind::Float(Type::Half, 1 << 16),
        ConstantKind::Undef(Type::Void),
        ConstantKind::PtrAuth([one; 5]),
    ];
    kinds.into_iter().for_each(|kind| assert!(context.constant(kind.clone()).is_err(), "{kind:?}"));
    let file = || DebugNode::new("DIFile");
    let nodes =
        [DebugNode::new("DIThing"), DebugNode::new("DILocation"), file().with("line", 1), file().with("filename", 1)];
    nodes.into_iter().for_each(|node| assert!(context.metadata(node.clone()).is_err(), "{node:?}"));
}

#[test]
fn what_has_left_a_module_is_refused() {
    let mut module = Module::read("@unused = internal global i8 0").unwrap();
    let (global, address) = (module.global("unused").unwrap().id, module.context().address("unused").unwrap());
    module.optimize("globaldce").unwrap();
    assert!(module.properties(global).is_err() && module.add_variable("holder", address).is_err());

    let mut kept = None;
    let failed = module.define("f", Signature::new(Type::Void, []), |f| {
        let text = f.string("text");
        kept = f.as_constant(text);
        Err(Error::custom("no"))
    });
    assert!(failed.is_err() && module.add_variable("holder", kept.unwrap()).is_err());
}

#[test]
fn a_module_that_breaks_a_wider_rule_is_not_written() {
    let mut module = Module::new();
    module.append_named_metadata("llvm.dbg.cu", [module.reserve_node()]).unwrap();
    assert!(module.write_bitcode(Vec::new()).is_err() && module.optimize("instcombine").is_err());
}

#[test]
fn a_pass_that_fails_in_a_pipeline_leaves_its_function_valid() {
    let (mut module, mut pipeline) = (Module::read(MODULE).unwrap(), truefold::passes::Pipeline::new("break"));
    pipeline.add_function_pass("break", |f| f.erase(f.insts()[9]));
    let before = module.to_string();
    assert!(module.run(&pipeline).unwrap_err().to_string().contains("terminator"));
    assert_eq!(module.to_string(), before);
}

/// The module after a trip through text and one through bitcode.
fn survives(module: &Module) -> Module {
    let (mut text, mut bitcode) = (Vec::new(), Vec::new());
    module.write_text(&mut text).unwrap();
    Module::read(text).unwrap_or_else(|error| panic!("{error}")).write_bitcode(&mut bitcode).unwrap();
    Module::read(bitcode).unwrap()
}

/// Makes calls with any arguments, and goes on after each `Err`.
fn flail(f: &mut Function<'_>, rng: &mut fastrand::Rng) {
    use Opcode::*;
    let opcodes = [Add, Shl, UDiv, And, FMul, FNeg, Freeze, ZExt, Trunc, BitCast, PtrToInt, SIToFP, Phi, Br];
    let general = [Ret, Br, Switch, IndirectBr, Invoke, Call, Phi, Resume, CatchPad, CleanupRet, ShuffleVector, Select];
    let mut types =
        vec![Type::Void, Type::I1, Type::Int(200), Type::Half, Type::vector(2, Type::I32), Type::Struct(vec![])];
    types.extend(f.signature().params);
    let (mut insts, mut values) = (f.insts(), f.args());
    values.extend(insts.iter().flat_map(|&inst| [f.operands(inst), vec![inst.into()]].concat()));
    f.position_before(insts[rng.usize(..4)]).unwrap();
    for _ in 0..rng.usize(1..30) {
        let [a, b, c] = [(); 3].map(|()| *rng.choice(&values).unwrap());
        let (inst, block, opcode) =
            (*rng.choice(&insts).unwrap(), rng.choice(f.blocks()).unwrap(), rng.choice(opcodes).unwrap());
        let (ty, args, small) = (rng.choice(&types).unwrap().clone(), &[a, b, c][..rng.usize(..4)], rng.u32(..3));
        let intrinsic =
            rng.choice(["llvm.abs", "llvm.umax", "llvm.assume", "llvm.fshl", "llvm.vector.reduce.add"]).unwrap();
        let made = match rng.u32(..44) {
            0 => f.unary(opcode, a),
            1..=3 => f.binary(opcode, a, b),
            4 => f.cast(opcode, a, ty),
            5 => f.compare(Predicate::Ult, a, b),
            6 => f.select(a, b, c),
            7 => f.alloca(ty),
            8 => f.load(ty, a),
            9 => f.gep(Flags::INBOUNDS, ty, c, args),
            10 => f.extract_value(a, small).or_else(|_| f.insert_value(a, b, small)),
            11 => f.extract_element(a, b).or_else(|_| f.insert_element(a, b, c)),
            12 => f.call("callee", args).or_else(|_| f.call_indirect(a, Signature::new(ty, []).variadic(), args)),
            13 => f.intrinsic(intrinsic, ty, args),
            14 => f.int(ty.clone(), rng.i128(-2..40)).or_else(|_| f.poison(ty)),
            15 => f.phi(ty).map(Into::into),
            16 => f.store(a, b).map(|()| a),
            17 => f.replace(inst, a).map(|()| a),
            18 => f.erase(inst).map(|()| a),
            19 => f.set_operand(inst, small as usize, a).map(|()| a),
            20 => f.set_flags(inst, Flags::NUW).and_then(|()| f.set_name(a, "x")).map(|()| a),
            21 => f.position_before(inst).map(|()| a),
            22 => f.split_block(inst, "").and_then(|rest| f.jump(rest)).map(|()| a),
            23 => f.split_block(inst, "x").and_then(|rest| f.branch(a, rest, block)).map(|()| a),
            24 => f.set_incoming(inst, &[(a, block)]).map(|()| a),
            25 => f.switch(a, block, &[(1, block)]).or_else(|_| f.ret(a)).map(|()| a),
            26 => Ok((f.to_string(), f.text(inst), f.users(a), f.callee(inst), f.has_side_effects(inst))).map(|_| a),
            27..=29 => {
                let mut operation = f.operation(inst);
                operation.opcode = if rng.bool() { operation.opcode } else { rng.choice(general).unwrap() };
                operation.ty = if rng.bool() { operation.ty } else { ty };
                f.insert(&operation, args, &[block; 2][..small as usize]).map(Into::into)
            }
            30 => f.set_operation(inst, &f.operation(*rng.choice(&insts).unwrap())).map(|()| a),
            31 => f.shuffle(a, b, &[Some(small), None]).or_else(|_| f.field_address(ty, a, small)),
            32 => f.variable(ty, "v").and_then(|variable| f.assign(variable, a).and_then(|()| f.value_of(variable))),
            33 => f.block_address(block).or_else(|_| f.wrap_as_metadata(a)).inspect(|_| _ = f.string("text")),
            34 => {
                let (context, constant) = (f.context(), f.as_constant(a));
                let node = constant.and_then(|it| context.metadata(Node::Constant(it)).ok());
                let node = context.tuple([node, node].into_iter().flatten().take(small as usize)).unwrap();
                let name = rng.choice(["dbg", "range", "prof", "tbaa", "llvm.loop", "noalias", "mine"]).unwrap();
                f.set_metadata(inst, name, Some(node)).and_then(|()| f.describe_value(node, a)).map(|()| a)
            }
            35 => f.atomic_rmw(AtomicOp::Add, a, b, Access::atomic(small.into(), AtomicOrdering::SeqCst)),
            36 => f.invoke("callee", args, block, block).or_else(|_| f.landing_pad(ty, true, args)),
            37 => f.loops().and_then(|_| f.dominates(block, block)).map(|_| a),
            _ => f.known(a, inst).map(|_| a),
        };
        values.extend(made.ok());
        insts.extend(f.as_inst(values[values.len() - 1]));
    }
}

#[test]
fn no_sequence_of_calls_panics_or_leaves_an_invalid_module() {
    let seeds = std::env::var("MISUSE_SEEDS").map_or(500, |count| count.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..seeds {
        let mut module = Module::read(MODULE).unwrap();
        let pass = |f: &mut Function<'_>| {
            flail(f, &mut fastrand::Rng::with_seed(seed));
            Ok(())
        };
        if module.run_pass(pass).is_ok() {
            accepted += 1;
            survives(&module).optimize("instcombine,verify").unwrap();
        }
    }
    assert!(accepted > seeds / 8 && accepted < seeds, "{accepted}");
}
