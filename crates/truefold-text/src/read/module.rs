//! The stages in which a module is read.

use std::cmp::Reverse;

use rayon::prelude::*;
use truefold_ir::{ComdatKind, DataLayout, Module, Triple, Type};

use super::ReadOptions;
use super::body::BodyParser;
use super::globals::Head;
use super::outline::{Entity, EntityKind};
use super::parser::{Parser, Result, Scope, ensure, fault};
use super::settle::Finding;
use super::token::Kind;
use super::types::check_nesting;

/// A module that is being read, and the names of its parts.
pub(super) struct Reader<'a> {
    pub source: &'a [u8],
    pub entities: Vec<Entity>,
    pub module: Module,
    pub scope: Scope<'a>,
}

/// Runs `work` on all threads, each with a `worker` of its own. If it fails for several items, the error is the first's.
fn in_parallel<T: Send, W, R: Send>(
    items: &mut [T],
    batch: usize,
    bytes: impl Fn(&T) -> usize,
    worker: impl Fn() -> W + Sync + Send,
    work: impl Fn(&mut W, &mut T) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let mut batches: Vec<_> = items.chunks_mut(batch).zip(results.chunks_mut(batch)).enumerate().collect();
    // The very long go first, so that no thread is left alone with one at the end.
    batches.sort_by_cached_key(|(_, (items, _))| Reverse(items.iter().map(&bytes).sum::<usize>() >> 17));
    let run = |worker: &mut W, (number, (items, results)): (usize, (&mut [T], &mut [Option<R>]))| {
        let each = |(item, result): (&mut T, &mut Option<R>)| work(worker, item).map(|done| *result = Some(done));
        items.iter_mut().zip(results).try_for_each(each).err().map(|fault| (number, fault))
    };
    let first_fault = if batches.len() > 1 {
        batches.into_iter().par_bridge().map_init(worker, run).flatten_iter().min_by_key(|(number, _)| *number)
    } else {
        batches.into_iter().find_map(|only| run(&mut worker(), only))
    };
    first_fault.map_or_else(
        || Ok(results.into_iter().map(|done| done.expect("all went well")).collect()),
        |(_, fault)| Err(fault),
    )
}

impl<'a> Reader<'a> {
    pub fn read(source: &'a [u8], entities: Vec<Entity>, options: &ReadOptions) -> Result<Self> {
        let mut reader = Self { source, entities, module: Module::default(), scope: Scope::default() };
        reader.settings(options)?;
        reader.types()?;
        reader.comdats_and_groups()?;
        reader.module.ctx.settle();
        let findings = reader.globals_and_nodes()?;
        reader.named_metadata()?;
        reader.ignored_entities()?;
        reader.settle(findings)?;
        Ok(reader)
    }

    pub fn of_kind(&self, kind: EntityKind) -> Vec<Entity> {
        self.entities.iter().copied().filter(|entity| entity.kind == kind).collect()
    }

    pub fn parser(&self, offset: usize) -> Parser<'a, '_> {
        Parser::new(self.source, offset, &self.module.ctx, &self.scope)
    }

    /// Parses a whole entity by one rule.
    fn parse<T>(&self, entity: Entity, rule: impl FnOnce(&mut Parser<'a, '_>) -> Result<T>) -> Result<T> {
        let mut p = self.parser(entity.start);
        let result = rule(&mut p)?;
        p.finish(entity.end).map(|()| result)
    }

    fn settings(&mut self, options: &ReadOptions) -> Result<()> {
        let (mut triple, mut layout, mut name, mut asm) = (None, None, None, Vec::new());
        for entity in self.of_kind(EntityKind::Setting) {
            self.parse(entity, |p| {
                let value = |p: &mut Parser<'a, '_>| p.expect(b'=').and_then(|()| p.string());
                while p.here() < entity.end {
                    if p.eat_word("source_filename") {
                        name = Some(value(p)?);
                    } else if p.eat_word("module") {
                        p.expect_word("asm")?;
                        asm.extend_from_slice(&p.string()?);
                        asm.extend(asm.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
                    } else if !p.eat_word("target") {
                        break;
                    } else if p.eat_word("triple") {
                        triple = Some(value(p)?);
                    } else if p.eat_word("datalayout") {
                        layout = Some((p.lexer.peek().start, value(p)?));
                    } else {
                        return Err(p.expected("'triple' or 'datalayout'"));
                    }
                }
                Ok(())
            })?;
        }
        let ctx = &mut self.module.ctx;
        ctx.set_triple(Triple::parse(triple.unwrap_or_default()));
        if let (None, Some((at, text))) = (&options.layout, layout) {
            ctx.set_layout(DataLayout::parse(text).map_err(|error| fault(at, error))?);
        }
        ctx.retarget(options.triple.clone(), options.layout.clone());
        self.module.source_filename = name.map_or_else(|| options.name.clone().into(), Vec::from);
        self.module.asm = asm;
        Ok(())
    }

    /// Names all structures first, since a type may use one that is defined after it.
    fn types(&mut self) -> Result<()> {
        let (mut next, mut definitions) = (0, Vec::new());
        for entity in self.of_kind(EntityKind::Type) {
            let mut p = self.parser(entity.start);
            let (name, key) = p.type_name(&mut next)?;
            let is_struct = p.word() == b"opaque" || p.at_struct();
            let rest = Entity { start: p.here(), ..entity };
            let ty = if is_struct { p.ctx.new_struct_type(name) } else { self.parse(rest, |p| p.ty())? };
            definitions.extend(is_struct.then_some((ty, rest)));
            let message = format!("the type '%{key}' is defined twice");
            ensure(self.scope.types.insert(key, ty).is_none(), entity.start, message)?;
        }
        for &(ty, entity) in &definitions {
            let body = self.parse(entity, |p| (!p.eat_word("opaque")).then(|| p.struct_body()).transpose())?;
            body.map(|body| self.module.ctx.set_struct_body(ty, body));
        }
        check_nesting(&self.module.ctx, definitions.iter().map(|&(ty, entity)| (ty, entity.start)))
    }

    fn comdats_and_groups(&mut self) -> Result<()> {
        let comdat = |p: &mut Parser<'a, '_>, entity: &mut Entity| {
            p.lexer.move_to(entity.start);
            let name = p.comdat_name()?;
            p.expect(b'=')?;
            p.expect_word("comdat")?;
            let kind = p.expect_keyword(ComdatKind::from_keyword, "a kind of comdat, such as 'any'")?;
            p.finish(entity.end).map(|()| (*entity, name, kind))
        };
        let worker = || self.parser(self.source.len());
        for (entity, name, kind) in in_parallel(&mut self.of_kind(EntityKind::Comdat), 64, |_| 0, worker, comdat)? {
            ensure(self.scope.comdats.insert(name, kind).is_none(), entity.start, "this comdat is defined twice")?;
        }
        for entity in self.of_kind(EntityKind::Attributes) {
            let (number, group) = self.parse(entity, |p| {
                let (number, group) = p.group_definition()?;
                Ok((number, p.merge_groups(p.scope.groups.get(&number).copied().unwrap_or_default(), group)))
            })?;
            self.scope.groups.insert(number, group);
        }
        Ok(())
    }

    /// Reads the heads of the globals, the metadata that may name them, and then the rest of the globals.
    fn globals_and_nodes(&mut self) -> Result<Vec<Finding<'a>>> {
        let entities = self.of_kind(EntityKind::Global);
        let head = |p: &mut Parser, entity: &mut Entity| {
            p.lexer.move_to(entity.start);
            p.head().map(|head| (head, entity.end))
        };
        let mut heads = in_parallel(&mut { entities }, 64, |_| 0, || self.parser(self.source.len()), head)?;
        let mut next = 0;
        self.scope.globals.reserve(heads.len());
        for (head, _) in &heads {
            let (ctx, p) = (&self.module.ctx, self.parser(self.source.len()));
            let key = p.new_key(Some(p.key(head.name)), head.name.start, &mut next)?;
            let global = ctx.add_global(head.data.clone());
            let global = global.map_err(|_| fault(head.name.start, format_args!("'@{key}' is defined twice")))?;
            self.scope.globals.insert(key, (ctx.global_address(global), Type::ptr(head.data.address_space)));
            self.module.globals.push(global);
        }
        self.nodes()?;
        self.module.ctx.settle();

        let mut work: Vec<_> = heads.iter_mut().zip(&self.module.globals).collect();
        let worker = || BodyParser::new(self.parser(self.source.len()));
        let bytes = |((head, end), _): &(&mut (Head, usize), _)| end.saturating_sub(head.name.start);
        let findings = in_parallel(&mut work, 8, bytes, worker, |parser, ((head, end), global)| {
            let body = parser.rest(**global, head, *end)?;
            Ok(Finding { notes: std::mem::take(&mut parser.p.notes), body })
        })?;
        for ((head, _), &global) in heads.into_iter().zip(&self.module.globals) {
            *self.module.ctx.global_mut(global) = head.data;
        }
        Ok(findings)
    }

    fn nodes(&mut self) -> Result<()> {
        let worker = || self.parser(self.source.len());
        let parsed = in_parallel(
            &mut self.of_kind(EntityKind::Nodes),
            1,
            |run| run.end - run.start,
            worker,
            |p, run| {
                p.lexer.move_to(run.start);
                let (batch, count) = p.node_definitions(run.end)?;
                Ok((batch, (count, std::mem::take(&mut p.notes.block_addresses))))
            },
        )?;
        let (batches, found): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
        let nodes = self.module.ctx.load_metadata(&batches);
        self.scope.nodes = nodes.map_err(|undefined| self.undefined_node(undefined.0))?;
        if self.scope.nodes.iter().flatten().count() != found.iter().map(|(count, _)| count).sum::<usize>() {
            return Err(self.repeated_node());
        }
        self.scope.block_addresses = found.into_iter().flat_map(|(_, addresses)| addresses).collect();
        Ok(())
    }

    fn named_metadata(&mut self) -> Result<()> {
        let mut places = rustc_hash::FxHashMap::default();
        for entity in self.of_kind(EntityKind::NamedMetadata) {
            let (name, nodes) = self.parse(entity, |p| p.named_metadata())?;
            let lists = &mut self.module.named_metadata;
            let place = *places.entry(name).or_insert(lists.len());
            lists.extend((place == lists.len()).then_some((name, Vec::new())));
            lists[place].1.extend(nodes);
        }
        Ok(())
    }

    /// Use-list orders and summaries, whose syntax is checked and whose meaning is not kept.
    fn ignored_entities(&mut self) -> Result<()> {
        for entity in self.of_kind(EntityKind::UseListOrder) {
            let blocks = self.parse(entity, |p| {
                if p.eat_word("uselistorder") {
                    p.typed_constant()?;
                } else {
                    p.next();
                    p.block_name(false)?;
                }
                p.use_list_indices().map(|()| std::mem::take(&mut p.notes.block_addresses))
            })?;
            self.scope.block_addresses.extend(blocks);
        }
        for entity in self.of_kind(EntityKind::Summary) {
            self.module.had_summary = true;
            self.parse(entity, |p| {
                p.take(Kind::Summary, "the number of a summary entry")?;
                p.expect(b'=')?;
                p.field_name().ok_or_else(|| p.expected("the kind of a summary entry"))?;
                if p.eat_kind(Kind::Number) { Ok(()) } else { p.skip_brackets() }
            })?;
        }
        Ok(())
    }
}

impl Parser<'_, '_> {
    /// `, { 1, 0, 2 }`
    pub fn use_list_indices(&mut self) -> Result<()> {
        self.expect(b',')?;
        let (at, mut indices) = (self.here(), Vec::new());
        self.expect(b'{')?;
        self.list(b'}', |p| p.u32().map(|index| indices.push(index)))?;
        let moves = !indices.is_sorted();
        indices.sort_unstable();
        let is_order = indices.iter().zip(0..).all(|(&index, place)| index == place);
        ensure(moves && is_order, at, "a use-list order must list each use once, in a new order")
    }
}
