//! Constant strings.

use std::borrow::Cow;
use std::cell::RefCell;

use rustc_hash::FxHashMap;
use truefold_analysis::memory::constant_offset;
use truefold_ir::{
    Align, ConstKind, GlobalData, GlobalKind, Linkage, Opcode, Type, UnnamedAddr, Value, Variable, fold,
};
use truefold_transform::require;

use super::LibraryCall;

/// The most bytes that are pieced together from an initializer that is no plain string, or searched one by one.
const MAX_PIECED: u64 = 1024;

/// Where the zeros are in each long constant that has been searched, so that many calls do not each search it anew.
#[derive(Default)]
pub(crate) struct StringEnds(RefCell<FxHashMap<Value, Vec<usize>>>);

impl<'a> LibraryCall<'_, '_, 'a> {
    /// The position of the first zero among the [bytes](Self::bytes) of a pointer.
    fn terminator(&self, pointer: Value, bytes: &[u8]) -> Option<usize> {
        let near = bytes.iter().take(MAX_PIECED as usize).position(|&byte| byte == 0);
        if near.is_some() || bytes.len() <= MAX_PIECED as usize {
            return near;
        }
        let (base, offset) = constant_offset(self.cx.ed, pointer);
        let mut known = self.cx.string_ends.0.borrow_mut();
        let zeros = known.entry(base).or_insert_with(|| {
            let all = self.bytes(base).unwrap_or_default();
            (0..all.len()).filter(|&at| all[at] == 0).collect()
        });
        Some(zeros.get(zeros.partition_point(|&at| at < offset as usize))? - offset as usize)
    }

    /// The bytes from a pointer to the end of its constant object.
    pub fn bytes(&self, pointer: Value) -> Option<Cow<'a, [u8]>> {
        let (ctx, (base, offset)) = (self.ctx, constant_offset(self.cx.ed, pointer));
        let contents = fold::constant_initializer(ctx, ctx.as_global(base)?)?;
        if let ConstKind::Bytes(bytes) = ctx.const_kind(contents) {
            return Some(bytes.get(usize::try_from(offset).ok()?..)?.into());
        }
        let (start, end) = (u64::try_from(offset).ok()?, ctx.alloc_size(ctx.const_type(contents))?);
        require(end.checked_sub(start)? <= MAX_PIECED)?;
        let byte = |at| Some(ctx.as_int(fold::load_from(ctx, Type::I8, contents, Some(at as i64))?)?.low_word() as u8);
        (start..end).map(byte).collect()
    }

    /// The characters of a constant string. It ends with its object at the latest, since nothing may read further.
    pub fn string(&self, pointer: Value) -> Option<Cow<'a, [u8]>> {
        let bytes = self.bytes(pointer)?;
        let length = self.terminator(pointer, &bytes).unwrap_or(bytes.len());
        Some(match bytes {
            Cow::Borrowed(bytes) => bytes[..length].into(),
            Cow::Owned(bytes) => bytes[..length].to_vec().into(),
        })
    }

    /// The length of a constant string that has its terminator, or of either of two that are as long.
    pub fn length(&self, pointer: Value) -> Option<u64> {
        let of = |pointer| Some(self.terminator(pointer, &self.bytes(pointer)?)? as u64);
        let Some(select) = self.cx.ed.defined_by(pointer, Opcode::Select) else { return of(pointer) };
        of(self.cx.ed.operand(select, 1)).filter(|&length| of(self.cx.ed.operand(select, 2)) == Some(length))
    }

    /// The length of a string argument, which the call is stated to reach the end of.
    pub fn whole_length(&mut self, position: usize) -> Option<u64> {
        self.length(self.args[position]).inspect(|length| self.reaches(position, length + 1))
    }

    /// A new constant string. It has no name, so that none depends on which function came first.
    pub fn new_string(&self, characters: &[u8]) -> Value {
        let contents = self.ctx.byte_array(&[characters, &[0]].concat());
        let variable = Variable { initializer: Some(contents), constant: true, ..Variable::default() };
        let data = GlobalData {
            linkage: Linkage::Private,
            dso_local: true,
            unnamed_addr: Some(UnnamedAddr::Global),
            align: Some(Align::ONE),
            ..GlobalData::new(None, self.ctx.const_type(contents), GlobalKind::Variable(variable))
        };
        let (Ok(global) | Err(global)) = self.ctx.add_global(data);
        self.ctx.global_address(global).into()
    }
}
