//! The cheapest way to get the constant at an index.

use truefold_ir::{
    Access, Arch, Builder, Const, ConstKind, Context, DllStorage, Editor, Flags, GlobalData, GlobalKind, Int, Linkage,
    Opcode, Type, UnnamedAddr, Value, Variable,
};

pub(super) enum Table {
    /// The same at each index.
    Single(Const),
    /// `first + index * step`
    Linear { first: Int, step: Int },
    /// Integers of some width, side by side in one register.
    Bits { all: Int, width: u32 },
    /// An array in constant memory.
    Array(Const),
}

/// Whether one of the target's integers has so many bits.
pub(super) fn fits_register(ctx: &Context, bits: u64) -> bool {
    ctx.layout().legal_ints().iter().any(|&width| bits <= width.into())
}

impl Table {
    /// Entries that are `poison` may come out as anything. `None` if they need memory, and cannot be kept there.
    pub fn new(editor: &Editor<'_>, ty: Type, entries: Vec<Const>) -> Option<Self> {
        let ctx = editor.ctx;
        let mut defined = entries.iter().filter(|&&entry| !ctx.is_poison(entry));
        let first = *defined.next().unwrap_or(&entries[0]);
        if defined.all(|&entry| entry == first) {
            return Some(Self::Single(first));
        }
        let is_number = |&entry: &Const| ctx.as_int(entry).is_some() || ctx.is_undef_or_poison(entry);
        if let Some(width) = ty.int_width().filter(|_| entries.iter().all(is_number)) {
            let numbers: Vec<Option<&Int>> = entries.iter().map(|&entry| ctx.as_int(entry)).collect();
            if let Some(table) = Self::linear(&numbers, width).or_else(|| Self::bits(ctx, &numbers, width)) {
                return Some(table);
            }
        }
        let is_loaded_at_once =
            ty.is_ptr() || ty.is_float() || ty.int_width().is_some_and(|it| fits_register(ctx, it.into()));
        (is_loaded_at_once && allows_arrays(editor) && entries.iter().all(|&entry| is_link_time_constant(ctx, entry)))
            .then(|| Self::Array(ctx.aggregate(ctx.array_type(ty, entries.len() as u64), &entries)))
    }

    fn linear(numbers: &[Option<&Int>], width: u32) -> Option<Self> {
        let (at, known, step) =
            numbers.windows(2).enumerate().find_map(|(at, pair)| Some((at, pair[0]?, pair[1]? - pair[0]?)))?;
        let times = |index: usize| &step * &Int::new(width, index as u64);
        let first = known - &times(at);
        let fits = numbers.iter().enumerate().all(|(index, it)| it.is_none_or(|it| *it == &first + &times(index)));
        fits.then_some(Self::Linear { first, step })
    }

    fn bits(ctx: &Context, numbers: &[Option<&Int>], width: u32) -> Option<Self> {
        let used = Some(numbers.len() as u64 * u64::from(width)).filter(|&bits| fits_register(ctx, bits))?;
        let total = (used as u32).next_power_of_two().max(8);
        let placed =
            numbers.iter().zip(0..).filter_map(|(&number, index)| Some(number?.zext(total).shl(index * width)));
        Some(Self::Bits { all: placed.fold(Int::zero(total), |all, entry| &all | &entry), width })
    }

    /// The entry at an unsigned index, which is in range.
    pub fn read(&self, builder: &mut Builder<'_, '_>, index: Value) -> Value {
        let ctx = builder.ctx();
        let constant = |number: &Int| ctx.int(Type::int(number.width()), number.clone());
        match self {
            Self::Single(entry) => (*entry).into(),
            Self::Linear { first, step } => {
                let mut value = builder.named("switch.idx.cast").resize(index, Type::int(first.width()), false);
                if !step.is_one() {
                    value = builder.named("switch.idx.mult").mul(value, constant(step));
                }
                if first.is_zero() { value } else { builder.named("switch.offset").add(value, constant(first)) }
            }
            Self::Bits { all, width } => {
                let ty = Type::int(all.width());
                let mut shift = builder.named("switch.cast").resize(index, ty, false);
                if *width > 1 {
                    let width = ctx.small_int(ty, (*width).into());
                    shift = builder.named("switch.shiftamt").binary(Opcode::Mul, Flags::NO_WRAP, shift, width);
                }
                let shifted = builder.named("switch.downshift").lshr(constant(all), shift);
                builder.named("switch.masked").trunc(shifted, Type::int(*width))
            }
            &Self::Array(entries) => {
                let array = ctx.const_type(entries);
                let element = ctx.member_type(array, 0).expect("an array");
                let align = ctx.abi_align(element);
                let variable = Variable { initializer: Some(entries), constant: true, ..Variable::default() };
                // It has no name, so that none depends on which function came first.
                let (Ok(global) | Err(global)) = ctx.add_global(GlobalData {
                    linkage: Linkage::Private,
                    dso_local: true,
                    unnamed_addr: Some(UnnamedAddr::Global),
                    align: Some(align),
                    address_space: ctx.layout().globals_space,
                    ..GlobalData::new(None, array, GlobalKind::Variable(variable))
                });
                let base = ctx.global_address(global);
                let index = builder.resize(index, ctx.index_type(ctx.const_type(base)), false);
                let flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
                let address = builder.named("switch.gep").gep(flags, element, base, &[index]);
                builder.named("switch.load").load(element, address, Access::plain(align)).into()
            }
        }
    }
}

/// On a GPU a load costs more than the branches, and a BPF program may have nowhere to keep the array.
fn allows_arrays(editor: &Editor<'_>) -> bool {
    use Arch::*;
    let ctx = editor.ctx;
    !matches!(ctx.triple().arch, AmdGcn | R600 | Nvptx | Nvptx64 | Spir | Spirv | Spirv32 | Spirv64 | Dxil | Bpf)
        && editor.policy().may_use_jump_tables()
}

/// Whether the linker can write a constant into data that stays when any comdat goes.
fn is_link_time_constant(ctx: &Context, constant: Const) -> bool {
    match ctx.const_kind(constant) {
        ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => true,
        &ConstKind::Global(global) => {
            let global = ctx.global(global);
            global.thread_local.is_none()
                && global.dll_storage != Some(DllStorage::Import)
                && !(global.comdat.is_some() && global.linkage.is_local())
        }
        ConstKind::Expr(address) if address.op.opcode == Opcode::GetElementPtr => {
            let (&base, indices) = address.operands.split_first().expect("an address has a base");
            is_link_time_constant(ctx, base) && indices.iter().all(|&index| ctx.as_int(index).is_some())
        }
        _ => false,
    }
}
