//! Whatever a module holds can be read through the public API, and built anew through it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use truefold::{
    Attribute, Attributes, Block, Constant, ConstantKind, Context, Detail, Field, Function, GlobalId, GlobalKind,
    Metadata, Module, Node, Operation, Properties, Record, Result, Signature, Type, TypeKind, Value,
};

/// What the things of one module have become in another.
struct Map<'m> {
    from: Context<'m>,
    structs: HashMap<Type, Type>,
    globals: HashMap<GlobalId, GlobalId>,
    nodes: HashMap<Metadata, Metadata>,
    /// The addresses of blocks, which are known once their function is built.
    addresses: Mutex<HashMap<Constant, Constant>>,
}

/// Copies what is made of parts. `met` is told of each named structure and node that has no copy yet.
struct Copier<'a> {
    map: &'a Map<'a>,
    to: Context<'a>,
    met: &'a mut Vec<Missing>,
}

enum Missing {
    Struct(Type),
    Node(Metadata),
}

impl Copier<'_> {
    fn types(&mut self, types: &[Type]) -> Result<Vec<Type>> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }

    fn signature(&mut self, old: &Signature) -> Result<Signature> {
        let new = Signature::new(self.ty(&old.result)?, self.types(&old.params)?);
        Ok(if old.is_variadic { new.variadic() } else { new })
    }

    fn ty(&mut self, ty: &Type) -> Result<Type> {
        Ok(match ty {
            Type::Array(len, element) => Type::array(*len, self.ty(element)?),
            Type::Struct(fields) => Type::Struct(self.types(fields)?),
            Type::Other(other) => self.to.other_type(match self.map.from.describe_type(other)? {
                TypeKind::NamedStruct { .. } => {
                    return self.known(self.map.structs.get(ty), || Missing::Struct(ty.clone()));
                }
                TypeKind::PackedStruct(fields) => TypeKind::PackedStruct(self.types(&fields)?),
                TypeKind::Function(signature) => TypeKind::Function(self.signature(&signature)?),
                TypeKind::Target(name, types, numbers) => TypeKind::Target(name, self.types(&types)?, numbers),
                simple => simple,
            })?,
            scalar => scalar.clone(),
        })
    }

    fn known<T: Clone>(&mut self, found: Option<&T>, missing: impl FnOnce() -> Missing) -> Result<T> {
        self.met.extend(found.is_none().then(missing));
        found.cloned().ok_or_else(|| truefold::Error::custom("it has no copy yet"))
    }

    fn constants(&mut self, parts: &[Constant]) -> Result<Vec<Constant>> {
        parts.iter().map(|&part| self.constant(part)).collect()
    }

    fn constant(&mut self, constant: Constant) -> Result<Constant> {
        use ConstantKind::*;
        let mut kind = self.map.from.describe_constant(constant)?;
        match &mut kind {
            Zero(ty) | Undef(ty) | Poison(ty) => *ty = self.ty(ty)?,
            Aggregate(ty, members) => (*ty, *members) = (self.ty(ty)?, self.constants(members)?),
            Global(global) | DsoLocalEquivalent(global) | NoCfi(global) => *global = self.map.globals[global],
            Expression { operation, operands, .. } => {
                (**operation, *operands) = (self.operation(operation)?, self.constants(operands)?);
            }
            BlockAddress(_) => {
                let address = self.map.addresses.lock().unwrap().get(&constant).copied();
                return address.ok_or_else(|| truefold::Error::custom("the address of another function's block"));
            }
            PtrAuth(parts) => *parts = self.constants(parts)?.try_into().unwrap(),
            InlineAsm { signature, .. } => *signature = self.signature(signature)?,
            Metadata(metadata) => *metadata = self.metadata(*metadata)?,
            _ => {}
        }
        self.to.constant(kind)
    }

    fn metadata(&mut self, metadata: Metadata) -> Result<Metadata> {
        if let Some(&known) = self.map.nodes.get(&metadata) {
            return Ok(known);
        }
        match self.map.from.describe_metadata(metadata)? {
            Node::Constant(constant) => self.to.metadata(Node::Constant(self.constant(constant)?)),
            leaf @ (Node::String(_) | Node::Expression(_)) => self.to.metadata(leaf),
            _ => self.known(None, || Missing::Node(metadata)),
        }
    }

    fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        for attribute in
            [&mut attributes.function, &mut attributes.result].into_iter().chain(&mut attributes.params).flatten()
        {
            if let Attribute::Typed(_, ty) = attribute {
                *ty = self.ty(ty)?;
            }
        }
        Ok(())
    }

    fn operation(&mut self, old: &Operation) -> Result<Operation> {
        let mut new = Operation { ty: self.ty(&old.ty)?, ..old.clone() };
        match &mut new.detail {
            Detail::Gep(ty) | Detail::Alloca { ty, .. } => *ty = self.ty(ty)?,
            Detail::Call(call) => {
                call.signature = self.signature(&call.signature)?;
                self.attributes(&mut call.attributes)?;
            }
            _ => {}
        }
        Ok(new)
    }

    fn properties(&mut self, mut it: Properties) -> Result<Properties> {
        self.attributes(&mut it.attributes)?;
        for constant in
            [&mut it.initializer, &mut it.personality, &mut it.prefix, &mut it.prologue].into_iter().flatten()
        {
            *constant = self.constant(*constant)?;
        }
        it.metadata.iter_mut().try_for_each(|(_, node)| self.metadata(*node).map(|new| *node = new))?;
        Ok(it)
    }

    /// Asks for all that a function mentions, so that what is missing comes to light.
    fn survey(&mut self, f: &Function<'_>) {
        for inst in f.insts() {
            let records = f.records_before(inst);
            let described = records.iter().flat_map(|record| [record.variable, record.location]);
            described
                .chain(f.metadata(inst).into_iter().map(|(_, node)| node))
                .for_each(|node| _ = self.metadata(node));
            for value in f.operands(inst).into_iter().chain(records.into_iter().flat_map(|record| record.values)) {
                f.as_constant(value).map(|constant| self.constant(constant));
            }
            _ = self.operation(&f.operation(inst));
        }
    }

    fn value<'s, 't>(
        &mut self,
        old: Value<'s>,
        from: &Function<'s>,
        to: &mut Function<'t>,
        locals: &Locals<'s, 't>,
    ) -> Result<Value<'t>> {
        match (from.as_constant(old), &from.wrapped_values(old)[..]) {
            _ if let Some(&known) = locals.get(&old) => Ok(known),
            (Some(constant), _) => to.constant(self.constant(constant)?),
            (_, &[wrapped]) => self.value(wrapped, from, to, locals).and_then(|new| to.wrap_as_metadata(new)),
            // It comes later, and is put in then.
            _ => to.constant(self.to.constant(ConstantKind::Undef(self.ty(&from.ty(old))?))?),
        }
    }

    fn body<'s, 't>(&mut self, from: &Function<'s>, to: &mut Function<'t>, addresses: &[Constant]) -> Result<()> {
        let (mut blocks, mut locals) =
            (HashMap::<Block<'s>, Block<'t>>::new(), Locals::from_iter(from.args().into_iter().zip(to.args())));
        for (position, old) in from.blocks().into_iter().enumerate() {
            let new = if position == 0 { to.current_block().unwrap() } else { to.add_block("")? };
            to.set_block_name(new, &from.block_name(old).unwrap_or_default())?;
            blocks.insert(old, new);
        }
        for &address in addresses {
            let new = to.block_address(blocks[&from.addressed_block(from.constant(address)?).unwrap()])?;
            self.map.addresses.lock().unwrap().insert(address, to.as_constant(new).unwrap());
        }
        let mut copies = Vec::new();
        for old in from.insts() {
            to.position_at_end(blocks[&from.block_of(old).unwrap()]);
            let operands = from
                .operands(old)
                .into_iter()
                .map(|it| self.value(it, from, to, &locals))
                .collect::<Result<Vec<_>>>()?;
            let targets: Vec<_> = from.targets(old).iter().map(|target| blocks[target]).collect();
            to.set_location(None)?;
            let new = to.insert(&self.operation(&from.operation(old))?, &operands, &targets)?;
            from.metadata(old)
                .iter()
                .try_for_each(|(name, node)| to.set_metadata(new, name, Some(self.metadata(*node)?)))?;
            locals.insert(old.into(), new.into());
            copies.push((old, new));
        }
        for (old, new) in copies {
            for (position, operand) in from.operands(old).iter().enumerate() {
                locals.get(operand).map(|&known| to.set_operand(new, position, known)).transpose()?;
            }
            to.position_before(new)?;
            for Record { kind, variable, expression, location, values, is_list } in from.records_before(old) {
                let values = values.into_iter().map(|it| self.value(it, from, to, &locals)).collect::<Result<_>>()?;
                let (variable, location) = (self.metadata(variable)?, self.metadata(location)?);
                let expression = expression.map(|it| self.metadata(it)).transpose()?;
                to.insert_record(&Record { kind, variable, expression, location, values, is_list })?;
            }
        }
        locals.iter().try_for_each(|(&old, &new)| from.value_name(old).map_or(Ok(()), |name| to.set_name(new, &name)))
    }
}

type Locals<'s, 't> = HashMap<Value<'s>, Value<'t>>;

struct Rebuilder<'m> {
    map: Map<'m>,
    new: Module,
    /// The nodes that have a handle, and no contents yet.
    unfilled: Vec<Metadata>,
}

impl Rebuilder<'_> {
    /// Copies something, and first the named structures that it needs. Its nodes are reserved.
    fn copy<T>(&mut self, copy: impl Fn(&mut Copier<'_>) -> Result<T>) -> Result<T> {
        loop {
            let mut met = Vec::new();
            let result = copy(&mut Copier { map: &self.map, to: self.new.context(), met: &mut met });
            if met.is_empty() {
                return result;
            }
            met.into_iter().try_for_each(|missing| self.supply(missing))?;
        }
    }

    fn supply(&mut self, missing: Missing) -> Result<()> {
        match missing {
            Missing::Node(node) if !self.map.nodes.contains_key(&node) => {
                self.map.nodes.insert(node, self.new.reserve_node());
                self.unfilled.push(node);
            }
            Missing::Struct(ref ty @ Type::Other(ref other)) if !self.map.structs.contains_key(ty) => {
                let TypeKind::NamedStruct { name, fields, is_packed } = self.map.from.describe_type(other)? else {
                    panic!()
                };
                let fields = fields.map(|fields| self.copy(|copier| copier.types(&fields))).transpose()?;
                self.map.structs.insert(ty.clone(), self.new.add_struct(&name, fields.as_deref(), is_packed)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn fill_nodes(&mut self) -> Result<()> {
        while let Some(old) = self.unfilled.pop() {
            let mut node = self.map.from.describe_metadata(old)?;
            let (items, fields) = match &mut node {
                Node::Tuple(items) | Node::DistinctTuple(items) => (items, &mut [][..]),
                Node::Debug(node) => (&mut node.operands, &mut node.fields[..]),
                _ => unreachable!(),
            };
            let of_fields =
                fields.iter_mut().filter_map(|(_, it)| if let Field::Metadata(it) = it { Some(it) } else { None });
            for reference in items.iter_mut().flatten().chain(of_fields) {
                *reference = self.copy(|copier| copier.metadata(*reference))?;
            }
            self.new.define_node(self.map.nodes[&old], node)?;
        }
        Ok(())
    }
}

/// The addresses of blocks that a constant is made of.
fn block_addresses(context: Context<'_>, constant: Constant, found: &mut Vec<(GlobalId, Constant)>) {
    match context.describe_constant(constant).unwrap() {
        ConstantKind::BlockAddress(function) => found.push((function, constant)),
        ConstantKind::Aggregate(_, parts) | ConstantKind::Expression { operands: parts, .. } => {
            parts.into_iter().for_each(|part| block_addresses(context, part, found));
        }
        _ => {}
    }
}

fn rebuild(old: &Module) -> Result<Module> {
    let ((structs, globals, nodes, addresses), from) = (Default::default(), old.context());
    let mut it =
        Rebuilder { map: Map { from, structs, globals, nodes, addresses }, new: Module::new(), unfilled: Vec::new() };
    it.new.set_target(&old.target(), &old.data_layout())?;
    it.new.set_source_filename(old.source_filename());
    it.new.append_assembly(old.assembly());

    let (indirect, direct): (Vec<_>, Vec<_>) =
        old.globals().partition(|it| matches!(it.kind, GlobalKind::Alias | GlobalKind::IFunc));
    let (defined, others): (Vec<_>, Vec<_>) =
        direct.iter().partition(|it| it.is_defined && matches!(it.kind, GlobalKind::Function(_)));
    let (mut addresses, mut definitions) = (Vec::new(), Vec::new());
    for global in &direct {
        let kind = it.copy(|copier| match &global.kind {
            GlobalKind::Function(signature) => copier.signature(signature).map(GlobalKind::Function),
            _ => copier.ty(&global.ty).map(GlobalKind::Variable),
        })?;
        it.map.globals.insert(global.id, it.new.add_declaration(&global.name, &kind, global.address_space)?);
        old.properties(global.id)?.initializer.inspect(|&first| block_addresses(from, first, &mut addresses));
    }
    // An alias may lead to another, so all lead to null at first.
    let stand_ins = indirect.iter().map(|global| {
        let ty = it.copy(|copier| copier.ty(&global.ty))?;
        let target = it.new.context().constant(ConstantKind::Zero(Type::Ptr(global.address_space)))?;
        let new = match global.kind {
            GlobalKind::Alias => it.new.add_alias(&global.name, &ty, target)?,
            _ => it.new.add_ifunc(&global.name, &ty, target)?,
        };
        Ok(_ = it.map.globals.insert(global.id, new))
    });
    stand_ins.collect::<Result<()>>()?;

    for global in &defined {
        old.inspect_one(global.id, |f| {
            let constants = f.insts().into_iter().flat_map(|inst| f.operands(inst)).filter_map(|it| f.as_constant(it));
            constants.for_each(|constant| block_addresses(from, constant, &mut addresses));
            it.copy(|copier| {
                copier.survey(f);
                Ok(())
            })
        })??;
        definitions
            .push((it.map.globals[&global.id], it.copy(|copier| copier.properties(old.properties(global.id)?))?));
    }
    for (name, nodes) in old.named_metadata() {
        let nodes =
            nodes.into_iter().map(|node| it.copy(|copier| copier.metadata(node))).collect::<Result<Vec<_>>>()?;
        it.new.append_named_metadata(&name, nodes)?;
    }
    // Bodies are checked against the globals that they use, whose initializers may hold the addresses of their blocks.
    let set_properties = |it: &mut Rebuilder<'_>, global: GlobalId, is_early: bool| {
        let mut properties = old.properties(global)?;
        let waits = is_early && properties.initializer.is_some();
        properties.initializer.take_if(|_| waits);
        let mut properties = it.copy(|copier| copier.properties(properties.clone()))?;
        if waits {
            let ty = it.new.global(it.map.globals[&global])?.ty;
            properties.initializer = Some(it.new.context().constant(ConstantKind::Zero(ty))?);
            properties.linkage = truefold::Linkage::External;
        }
        it.fill_nodes().and_then(|()| it.new.set_properties(it.map.globals[&global], properties))
    };
    others
        .iter()
        .filter(|it| !it.name.starts_with("llvm.") || matches!(it.kind, GlobalKind::Function(_)))
        .try_for_each(|global| set_properties(&mut it, global.id, true))?;
    it.fill_nodes()?;
    // A function whose blocks have their addresses taken comes before those that use them.
    let all = defined.iter().map(|global| global.id).zip(definitions);
    let (owners, rest): (Vec<_>, Vec<_>) = all.partition(|(function, _)| addresses.iter().any(|it| it.0 == *function));
    for batch in owners.chunks(1).chain([&rest[..]]) {
        let (functions, definitions): (Vec<_>, Vec<_>) = batch.iter().cloned().unzip();
        it.new.define_all(&definitions, |position, to| {
            let own: Vec<_> = addresses.iter().filter(|it| it.0 == functions[position]).map(|it| it.1).collect();
            let mut copier = Copier { map: &it.map, to: to.context(), met: &mut Vec::new() };
            old.inspect_one(functions[position], |from| copier.body(from, to, &own))?
        })?;
    }
    others.into_iter().chain(&indirect).try_for_each(|global| set_properties(&mut it, global.id, false))?;
    it.new.verify().map(|()| it.new)
}

/// Returns how many of the files are modules.
fn rebuild_all(files: impl Iterator<Item = PathBuf>) -> usize {
    let modules = files.filter_map(|path| Some((Module::read(std::fs::read(&path).unwrap()).ok()?, path)));
    let compare = |(old, path): (Module, PathBuf)| {
        let new = rebuild(&old).map_err(|error| format!("{}: {error}", path.display()))?;
        let [old, new] = [old, new].map(|module| module.to_string());
        let difference =
            || format!("{}: {:?}", path.display(), old.lines().zip(new.lines()).find(|(old, new)| old != new));
        if old == new { Ok(()) } else { Err(difference()) }
    };
    let outcomes: Vec<_> = modules.map(compare).collect();
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    outcomes.len()
}

fn modules_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_module = |path: &Path| path.extension().is_some_and(|it| it == "ll" || it == "bc");
    paths
        .flat_map(
            |path| if path.is_dir() { modules_in(&path) } else { Vec::from_iter(is_module(&path).then_some(path)) },
        )
        .collect()
}

#[test]
fn the_modules_of_the_other_tests_are_rebuilt() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders = ["truefold-bitcode/tests", "truefold-cli/tests/files"];
    assert!(rebuild_all(folders.into_iter().flat_map(|folder| modules_in(&crates.join(folder)))) > 50);
}

#[test]
#[ignore = "needs a folder of programs, which TRUEFOLD_PROGRAMS names"]
fn real_programs_are_rebuilt() {
    let folder = std::env::var_os("TRUEFOLD_PROGRAMS").expect("TRUEFOLD_PROGRAMS names a folder of modules");
    let files = modules_in(Path::new(&folder));
    assert!(!files.is_empty() && rebuild_all(files.iter().cloned()) == files.len());
}
