//! A switch that only picks constants for phis becomes arithmetic, or a load from a table.
//!
//! ```text
//! switch i32 %x, label %other [3: %a, 4: %b, 5: %c]        %i = sub i32 %x, 3
//! ...                                                  =>  br (icmp ult %i, 3), label %lookup, label %other
//! join: phi [10, %a], [20, %b], [30, %c], [0, %other]      lookup: %v = add (mul %i, 10), 10
//!                                                          join: phi [%v, %lookup], [0, %other]
//! ```

use smallvec::SmallVec;
use truefold_ir::{Arch, Block, Const, Context, Flags, Inst, Int, Intrinsic, Position, Predicate, Type, Value, fold};

use super::edges::Copies;
use super::table::{Table, fits_register};
use super::{Cfg, require};

/// With fewer cases, compares are as fast.
const MIN_CASES: usize = 3;
/// The fewest cases that pay for a second test or a rotation.
const MIN_SPARSE_CASES: usize = 4;
/// How many instructions a case may take to compute its constants.
const MAX_FOLDED: usize = 8;

/// A constant for each phi.
type Row = SmallVec<[Const; 4]>;

/// Whether so many cases fill enough of a range for a table, of values or of jumps.
fn is_dense(cases: usize, size: u64) -> bool {
    size <= cases as u64 * 10 / 4
}

/// Whether every processor of the target counts trailing zeros in an instruction or two.
fn counts_zeros_at_once(ctx: &Context) -> bool {
    matches!(ctx.triple().arch, Arch::X86_64 | Arch::AArch64 | Arch::Wasm32 | Arch::Wasm64)
}

/// The start and the size of the shorter of the signed and the unsigned range that holds some numbers.
fn span<'i>(numbers: impl Iterator<Item = &'i Int> + Clone) -> Option<(&'i Int, u64)> {
    let by = |order: fn(&Int, &Int) -> std::cmp::Ordering| {
        let (least, most) = (numbers.clone().min_by(|a, b| order(a, b))?, numbers.clone().max_by(|a, b| order(a, b))?);
        Some((least, (most - least).to_u64()?.checked_add(1)?))
    };
    [by(Int::cmp_signed), by(Int::cmp_unsigned)].into_iter().flatten().min_by_key(|&(_, size)| size)
}

impl Cfg<'_, '_> {
    pub(super) fn look_up_switch(&mut self, block: Block) -> Option<()> {
        let (ctx, switch) = (self.ctx, self.end(block));
        require(
            (self.settings.makes_tables || self.settings.makes_arithmetic) && self.ed.cases(switch).len() >= MIN_CASES,
        )?;
        let (_, first) = self.ed.cases(switch).next()?;
        let join = self.jump_target(first).filter(|_| !self.has_phis(first)).unwrap_or(first);
        require(self.has_phis(join))?;
        let row = |(case, target)| Some((ctx.as_int(case)?, self.row(block, Some(case), target, join)?));
        let rows: Vec<(&Int, Row)> = self.ed.cases(switch).map(row).collect::<Option<_>>()?;
        let (start, size) = span(rows.iter().map(|&(case, _)| case))?;
        let is_dense = is_dense(rows.len(), size);
        require(is_dense || fits_register(ctx, size))?;

        let dispatch = self.dispatch(block)?;
        let default = dispatch.default.target;
        let is_reached = !self.is_dead_end(default);
        let filler = self.row(block, None, default, join).filter(|_| is_reached);
        // Holes that lead to other code are told from the cases by a mask.
        let needs_mask = is_reached && filler.is_none() && (rows.len() as u64) < size;
        require(
            !needs_mask || self.settings.makes_tables && rows.len() >= MIN_SPARSE_CASES && fits_register(ctx, size),
        )?;
        let slot = |case: &Int| (case - start).low_word() as usize;
        let phis = self.phis(join);
        let table = |(column, &phi): (usize, &Inst)| {
            let ty = self.ed.ty(phi);
            let mut entries = vec![filler.as_ref().map_or(ctx.poison(ty), |row| row[column]); size as usize];
            rows.iter().for_each(|(case, row)| entries[slot(case)] = row[column]);
            Table::new(self.ed, ty, entries).filter(|table| match table {
                Table::Single(_) | Table::Linear { .. } => true,
                Table::Bits { .. } => self.settings.makes_tables,
                Table::Array(_) => self.settings.makes_tables && is_dense,
            })
        };
        let tables: Vec<Table> = phis.iter().enumerate().map(table).collect::<Option<_>>()?;

        let (ty, location) = (self.ed.ty(dispatch.value), self.ed.location(switch));
        let index = match start.is_zero() {
            true => dispatch.value,
            false => self.ed.before(switch).named("switch.tableidx").sub(dispatch.value, ctx.int(ty, start.clone())),
        };
        let mut lookup = self.ed.add_block("switch.lookup", Some(join));
        let mut builder = self.ed.builder(Position::End(lookup), location);
        let values: Vec<Value> = tables.iter().map(|table| table.read(&mut builder, index)).collect();
        let jump = builder.jump(join);
        self.inherit_loop_hints(jump, if first == join { block } else { first });
        phis.iter().zip(values).for_each(|(&phi, value)| self.ed.add_incoming(phi, value, lookup));
        if needs_mask {
            let mut is_case = vec![ctx.bool(false); size as usize];
            rows.iter().for_each(|(case, _)| is_case[slot(case)] = ctx.bool(true));
            let mask = Table::new(self.ed, Type::I1, is_case).expect("the bits fit a register");
            let check = self.ed.add_block("switch.hole_check", Some(lookup));
            let mut builder = self.ed.builder(Position::End(check), location);
            let is_case = mask.read(&mut builder, index);
            let branch = builder.branch(is_case, lookup, default);
            self.inherit_loop_hints(branch, block);
            self.ed.copy_edge(check, default, block);
            lookup = check;
        }
        if !is_reached || 1u64.checked_shl(start.width()) == Some(size) {
            self.ed.jump_instead(block, lookup);
        } else {
            let is_inside = self.ed.before(switch).icmp(Predicate::Ult, index, ctx.small_int(ty, size as i64));
            let inside = dispatch.together(lookup);
            self.branch_instead(block, is_inside, [inside, dispatch.default], dispatch.is_weighted);
        }
        self.ed.erase_if_dead(index);
        Some(())
    }

    /// The constants that the phis of `join` get when the switch of `block` goes to `target`, if nothing else happens.
    fn row(&self, block: Block, case: Option<Value>, target: Block, join: Block) -> Option<Row> {
        let (ctx, ed) = (self.ctx, &*self.ed);
        let mut known = Copies(case.map(|case| (ed.operand(self.end(block), 0), case)).into_iter().collect());
        if target != join {
            require(self.jump_target(target) == Some(join) && self.contents(target).nth(MAX_FOLDED).is_none())?;
            for inst in self.contents(target) {
                require(ed.opcode(inst).is_pure() && self.is_local(inst, target))?;
                let operands = ed.operands(inst).iter().map(|&operand| known.of(operand).as_const());
                let folded =
                    fold::operation_in(ctx, ed.function_attrs(), ed.op(inst), &operands.collect::<Option<Row>>()?)?;
                known.0.push((inst.into(), folded.into()));
            }
        }
        let from = if target == join { block } else { target };
        ed.phis(join).map(|phi| known.of(ed.incoming_from(phi, from)?).as_const()).collect()
    }

    /// Cases that are all a power of two apart become neighbours. The rotation sends the values between them far off.
    ///
    /// ```text
    /// switch i32 %x [8, 24, 40, 56]   =>   switch i32 (rotate right (sub %x, 8), 4) [0, 1, 2, 3]
    /// ```
    pub(super) fn pack_cases(&mut self, block: Block) -> Option<()> {
        let (ctx, switch) = (self.ctx, self.end(block));
        let (value, count) = (self.ed.operand(switch, 0), self.ed.cases(switch).len());
        let ty = self.ed.ty(value);
        let width = ty.int_width().filter(|&width| count >= MIN_SPARSE_CASES && fits_register(ctx, width.into()))?;
        let numbers = self.ed.cases(switch).filter_map(|(case, _)| ctx.as_int(case));
        let (start, size) = span(numbers.clone()).filter(|&(_, size)| !is_dense(count, size))?;
        let shift = numbers.map(|case| (case - start).trailing_zeros()).min()?;
        require(is_dense(count, ((size - 1) >> shift) + 1))?;
        let mut dispatch = self.dispatch(block)?;
        for (case, _) in &mut dispatch.cases {
            *case = ctx.int(ty, (ctx.as_int(*case)? - start).lshr(shift)).into();
        }
        let mut builder = self.ed.before(switch);
        let offset = if start.is_zero() { value } else { builder.sub(value, ctx.int(ty, start.clone())) };
        let args = [offset, offset, ctx.small_int(ty, (width - shift).into()).into()];
        dispatch.value = builder.intrinsic(Flags::NONE, Intrinsic::FSHL, &[ty], &args).into();
        self.set_dispatch(block, &dispatch, block);
        Some(())
    }

    /// Cases that are single bits become neighbours, if no other value can come.
    ///
    /// ```text
    /// switch i32 %x, label %unreachable [1, 8, 32, 64]   =>   switch i32 (cttz %x) [0, 3, 5, 6]
    /// ```
    pub(super) fn switch_on_bit_number(&mut self, block: Block) -> Option<()> {
        let (ctx, switch) = (self.ctx, self.end(block));
        // Before tables are made, other passes still learn from the value itself.
        require(self.settings.makes_tables && self.is_dead_end(self.ed.operand(switch, 1).as_block()?))?;
        let (value, count) = (self.ed.operand(switch, 0), self.ed.cases(switch).len());
        let ty = self.ed.ty(value);
        require(count >= MIN_SPARSE_CASES && fits_register(ctx, ty.int_width()?.into()) && counts_zeros_at_once(ctx))?;
        let numbers = self.ed.cases(switch).filter_map(|(case, _)| ctx.as_int(case));
        require(numbers.clone().all(Int::is_power_of_two))?;
        let (least, most) = (numbers.clone().map(Int::trailing_zeros).min()?, numbers.map(Int::trailing_zeros).max()?);
        require(is_dense(count, (most - least + 1).into()))?;
        let mut dispatch = self.dispatch(block)?;
        for (case, _) in &mut dispatch.cases {
            *case = ctx.small_int(ty, ctx.as_int(*case)?.trailing_zeros().into()).into();
        }
        let args = [value, ctx.bool(true).into()];
        dispatch.value = self.ed.before(switch).intrinsic(Flags::NONE, Intrinsic::CTTZ, &[ty], &args).into();
        self.set_dispatch(block, &dispatch, block);
        Some(())
    }

    /// Where cases give a phi their own constants, it takes the tested value, so that their ways become one.
    ///
    /// ```text
    /// switch i32 %x [1: %a, 2: %b]
    /// join: phi [1, %a], [2, %b]    =>   join: phi [%x, %a], [%x, %b]
    /// ```
    pub(super) fn forward_switch_value(&mut self, block: Block) -> Option<()> {
        require(self.settings.forwards_switch_value)?;
        let (ed, switch) = (&*self.ed, self.end(block));
        let value = ed.operand(switch, 0);
        let mut edges = rustc_hash::FxHashMap::<Block, usize>::default();
        ed.successors(block).for_each(|target| *edges.entry(target).or_default() += 1);
        let mut arms: Vec<(Inst, Block, bool)> = Vec::new();
        for (case, target) in ed.cases(switch).filter(|(_, target)| edges[target] == 1) {
            let is_passage = self.is_bare(target) && ed.single_predecessor(target).is_some();
            let (from, join) =
                self.jump_target(target).filter(|_| is_passage).map_or((block, target), |it| (target, it));
            let given = ed.phis(join).filter_map(|phi| Some((phi, ed.incoming_from(phi, from)?)));
            arms.extend(given.filter(|&(_, it)| it == case || it == value).map(|(phi, it)| (phi, from, it == case)));
        }
        arms.sort_by_key(|(phi, ..)| phi.index());
        let shared = arms.chunk_by(|a, b| a.0 == b.0).filter(|arms| arms.len() > 1 || arms[0].1 == block);
        let constants: Vec<_> = shared.flatten().filter(|&&(.., is_constant)| is_constant).collect();
        constants.iter().for_each(|&&(phi, from, _)| self.set_arms(phi, from, value));
        require(!constants.is_empty())
    }
}
