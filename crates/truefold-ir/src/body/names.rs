//! The names of arguments, instructions and blocks, all in one buffer.

use rustc_hash::FxHashSet;

use crate::{Body, Value, ValueKind, handle};

handle! {
    /// Where a name's length stands in the buffer. Its bytes follow.
    pub(crate) struct Name;
}

const LENGTH_BYTES: usize = size_of::<u32>();

impl Body {
    #[inline]
    fn name_of(&self, value: Value) -> Option<Name> {
        match value.kind() {
            ValueKind::Block(block) => self.blocks[block.index()].name,
            _ => self.insts[value.slot()?].name,
        }
    }

    #[inline]
    fn name_mut(&mut self, value: Value) -> Option<&mut Option<Name>> {
        match value.kind() {
            ValueKind::Block(block) => Some(&mut self.blocks[block.index()].name),
            _ => Some(&mut self.insts[value.slot()?].name),
        }
    }

    /// The name of an argument, an instruction or a block; `None` if it is numbered.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> Option<&[u8]> {
        let (length, rest) = self.names[self.name_of(value.into())?.index()..].split_first_chunk::<LENGTH_BYTES>()?;
        Some(&rest[..u32::from_ne_bytes(*length) as usize])
    }

    /// Whether anything in the body has ever been given a name.
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// Names an argument, an instruction or a block. An empty name makes it numbered. The caller keeps names unique.
    #[inline(always)]
    pub fn set_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        let at = Name::new(self.names.len());
        let Some(slot) = self.name_mut(value.into()) else { return };
        *slot = (!name.is_empty()).then_some(at);
        if !name.is_empty() {
            self.names.extend_from_slice(&(name.len() as u32).to_ne_bytes());
            self.names.extend_from_slice(name);
        }
    }

    pub(crate) fn move_name(&mut self, from: Value, to: Value) {
        if let Some(name) = self.name_mut(from).and_then(Option::take)
            && let Some(slot) = self.name_mut(to)
        {
            *slot = Some(name);
        }
    }

    /// The position from which on names are newer than all those that exist now.
    pub(crate) fn names_mark(&self) -> usize {
        self.names.len()
    }

    /// Appends a number to each name given since `mark` that an older name already has.
    pub(crate) fn make_names_unique(&mut self, mark: usize) {
        if self.names.len() == mark {
            return;
        }
        let all = self.args().chain(self.blocks().map(Value::from)).chain(self.all_insts().map(Value::from));
        let named = all.filter_map(|value| Some((self.name_of(value)?.index(), value)));
        let (mut new, old): (Vec<_>, Vec<_>) = named.partition(|&(at, _)| at >= mark);
        if new.is_empty() {
            return;
        }
        new.sort_unstable_by_key(|&(at, _)| at);
        let mut taken = FxHashSet::with_capacity_and_hasher(old.len() + new.len(), Default::default());
        taken.extend(old.iter().filter_map(|&(_, value)| self.name(value)));
        new.retain(|&(_, value)| self.name(value).is_some_and(|name| !taken.insert(name)));

        let mut numbers = 1u64..;
        let mut numbered = FxHashSet::default();
        let mut renamed = Vec::new();
        for (_, value) in new {
            let base = self.name(value).unwrap_or_default();
            let mut candidates = numbers.by_ref().map(|number| [base, number.to_string().as_bytes()].concat());
            let free = candidates.find(|name| !taken.contains(&name[..]) && numbered.insert(name.clone()));
            renamed.extend(free.map(|name| (value, name)));
        }
        renamed.into_iter().for_each(|(value, name)| self.set_name(value, &name));
    }
}
