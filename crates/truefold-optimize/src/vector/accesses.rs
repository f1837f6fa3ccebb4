//! How each load and store of a loop is done for all lanes.

use smallvec::SmallVec;
use truefold_analysis::induction::Induction;
use truefold_analysis::memory::is_dereferenceable;
use truefold_ir::{Align, Attachments, Editor, Inst, MdKind, Opcode, Type};

use super::machine::Machine;
use super::{Refusal, require};
use crate::loops::shared::{Effects, LoopView, Recurrence};

/// Each pair of accesses is compared.
const MAX_ACCESSES: usize = 64;
/// The most fields of a record that shuffles take apart.
const MAX_FACTOR: i128 = 4;

pub(super) struct Access {
    pub inst: Inst,
    pub is_store: bool,
    pub ty: Type,
    pub size: i128,
    pub align: Align,
    /// The metadata that holds across iterations.
    pub tags: Attachments,
    pub address: Recurrence,
    /// Whether only some iterations do it.
    pub is_conditional: bool,
    pub shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// An access of one address: a load is done before the loop, and a store after it.
    Uniform,
    /// One vector, whose lanes are in reverse if the address goes down.
    Whole,
    /// One vector, of which a mask picks the lanes.
    Masked,
    /// A scalar access for each lane.
    Lanes,
    /// A load of whole records, from which a shuffle takes one field. So many accesses share that load.
    Field { index: u32, sharers: u32 },
    /// One of the stores that between them fill each record; they are given by field. The last one stores for all.
    Record(SmallVec<[usize; 4]>),
}

impl Access {
    pub fn step(&self) -> i128 {
        self.address.step()
    }

    /// How many values of its type each iteration moves by.
    pub fn factor(&self) -> u32 {
        (self.step() / self.size) as u32
    }

    /// How many bytes above another access this one is, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i128> {
        self.address.sum.minus(&other.address.sum)?.wrapped(64).as_constant()
    }

    /// The access at whose place this one, which has the number `own`, is done.
    pub fn place(&self, own: usize) -> usize {
        if let Shape::Record(members) = &self.shape { members.iter().copied().max().unwrap_or(own) } else { own }
    }
}

/// The accesses in their order, and whether they read up to the next iteration's accesses.
pub(super) fn find(
    editor: &Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    machine: Machine,
) -> Result<(Vec<Access>, bool), Refusal> {
    let (ctx, effects, latch) = (editor.ctx, Effects::new(editor, view), view.latch(editor).expect("one latch"));
    let mut accesses = Vec::new();
    for (inst, pointer) in view.insts(editor).filter_map(|inst| Some((inst, editor.address(inst)?))) {
        let is_store = editor.opcode(inst) == Opcode::Store;
        let ty = if is_store { editor.ty(editor.operand(inst, 0)) } else { editor.ty(inst) };
        require(ty != Type::I1 && super::plan::is_lane_type(ty), "it loads or stores a type that has no vectors")?;
        let address = Recurrence::of(editor, view, induction, pointer).filter(|_| editor.ty(pointer) == Type::PTR);
        let address =
            address.filter(|it| it.step().abs() < 1 << 32).ok_or("an address does not advance by a constant")?;
        let is_tag = |kind, _| matches!(kind, MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS);
        let tags = effects.lasting_tags(editor, ctx.filter_attachments(editor.attachments(inst), is_tag));
        let size = ctx.store_size(ty).expect("a scalar").into();
        let align = editor.op(inst).access().expect("an access").align;
        let is_conditional = !view.dominators.dominates(editor.block_of(inst), latch);
        accesses.push(Access { inst, is_store, ty, size, align, tags, address, is_conditional, shape: Shape::Lanes });
        require(accesses.len() <= MAX_ACCESSES, "it has too many loads and stores")?;
    }
    let (may_read_more, mut reads_ahead) = (editor.policy().may_speculate_loads(), false);

    for number in 0..accesses.len() {
        let access = &accesses[number];
        let is_safe = !access.is_conditional
            || may_read_more && !access.is_store && is_readable(editor, induction, access, &accesses);
        let is_record = access.step() % access.size == 0 && (2..=MAX_FACTOR).contains(&(access.step() / access.size));
        let shape = match access.step() {
            step if !is_safe && step == access.size && machine.has_masked_access(8 * access.size as u32) => {
                Shape::Masked
            }
            _ if !is_safe && access.is_store => return Err("only some iterations store"),
            _ if !is_safe => return Err("only some iterations load, and the others might trap"),

            0 => Shape::Uniform,
            step if step.abs() == access.size => Shape::Whole,
            _ if !is_record || access.is_conditional => Shape::Lanes,
            _ if access.is_store => fill_record(access, &accesses).map_or(Shape::Lanes, Shape::Record),
            _ if !may_read_more => Shape::Lanes,
            _ => {
                let fields = fields_around(access, &accesses);
                let first = fields.iter().map(|it| it.0).min().unwrap_or(0);
                let sharers = fields.iter().filter(|it| it.0 < first + i128::from(access.factor()));
                let has_last = sharers.clone().any(|it| it.0 == first + i128::from(access.factor()) - 1);
                reads_ahead |= !has_last;
                Shape::Field { index: -first as u32, sharers: sharers.count() as u32 }
            }
        };
        let access = &mut accesses[number];
        access.shape = shape;
        if access.is_conditional {
            // What an access promises need not hold where it does not happen.
            (access.align, access.tags) = (Align::ONE, if is_safe { Attachments::NONE } else { access.tags });
        }
    }
    Ok((accesses, reads_ahead))
}

/// Whether a load cannot trap in the iterations that do not make it.
fn is_readable(editor: &Editor<'_>, induction: &Induction, load: &Access, all: &[Access]) -> bool {
    let is_within_object = || {
        let first = load.address.offset.wrapped(64).as_constant()?;
        let last = first + if load.step() == 0 { 0 } else { load.step() * i128::from(induction.max_count()?) };
        let end = u64::try_from(first.max(last) + load.size).ok().filter(|_| first.min(last) >= 0)?;
        Some(is_dereferenceable(editor, load.address.base?, end, Align::ONE))
    };
    let covers = |other: &Access| {
        !other.is_conditional
            && other.size >= load.size
            && other.address.base == load.address.base
            && other.distance_from(load) == Some(0)
    };
    all.iter().any(covers) || is_within_object() == Some(true)
}

/// The accesses of the same kind that are less than a record away, each with its distance in fields and its number.
fn fields_around(access: &Access, all: &[Access]) -> SmallVec<[(i128, usize); 4]> {
    let field = |(number, other): (usize, &Access)| {
        let is_alike =
            other.is_store == access.is_store && other.ty == access.ty && other.address.base == access.address.base;
        let distance = other.distance_from(access).filter(|_| is_alike && !other.is_conditional)?;
        (distance % access.size == 0 && distance.abs() < access.step()).then_some((distance / access.size, number))
    };
    all.iter().enumerate().filter_map(field).collect()
}

/// The stores that fill a record together with this one, if each of them sees just these.
fn fill_record(store: &Access, all: &[Access]) -> Option<SmallVec<[usize; 4]>> {
    let mut fields = fields_around(store, all);
    fields.sort_unstable();
    let factor = store.factor() as usize;
    let is_full = fields.len() == factor && fields.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1);
    (is_full && fields.iter().all(|it| fields_around(&all[it.1], all).len() == factor))
        .then(|| fields.iter().map(|it| it.1).collect())
}
