//! A family of processors, as tables.

use truefold_ir::Triple;

use super::Target;
use crate::atomic::Atomics;
use truefold_transform::PassError;

/// Some names, and the features that each of them brings. Both are separated by spaces.
type Row = (&'static str, &'static str);

/// The processors that share a triple's architecture.
pub(super) struct Family {
    pub name: &'static str,
    /// The features that a pass asks about, a row each, and those that bring them. Any other is ignored.
    pub features: &'static [Row],
    pub processors: &'static [Row],
    /// What a triple means: the processor if none is named, and features that every processor then has.
    pub defaults: fn(&Triple) -> Row,
    pub atomics: for<'a> fn(Target<'a>) -> Box<dyn Atomics + 'a>,
}

/// One bit for each row of a family's features.
#[derive(Clone, Copy)]
pub(super) struct Features(u64);

fn find(rows: &[Row], name: &str) -> Option<usize> {
    rows.iter().position(|row| row.0.split_ascii_whitespace().any(|word| word == name))
}

impl Family {
    /// The features of a processor, after a list of changes such as `+lse,-fp-armv8`.
    pub fn resolve(&self, triple: &Triple, processor: &str, changes: &str) -> Result<Features, PassError> {
        let (default, baseline) = (self.defaults)(triple);
        let processor = if processor.is_empty() { default } else { processor };
        let row = find(self.processors, processor)
            .ok_or_else(|| PassError(format!("'{}' is no processor of {}", processor.escape_debug(), self.name)))?;
        let mut bits = self.closure(baseline) | self.closure(self.processors[row].1);
        for change in changes.split(',') {
            match change.strip_prefix('-') {
                Some(name) => bits &= !self.dependents(name),
                None => bits |= self.closure(change.trim_start_matches('+')),
            }
        }
        Ok(Features(bits))
    }

    /// Whether a set holds the feature that has this row to itself.
    pub fn contains(&self, features: Features, name: &str) -> bool {
        features.0 >> self.features.iter().position(|row| row.0 == name).expect("the table has the feature") & 1 != 0
    }

    /// The named features, and all that they bring.
    fn closure(&self, names: &str) -> u64 {
        let rows = names.split_ascii_whitespace().filter_map(|name| find(self.features, name));
        rows.fold(0, |bits, row| bits | 1 << row | self.closure(self.features[row].1))
    }

    /// A feature, and all that would bring it.
    fn dependents(&self, name: &str) -> u64 {
        let Some(removed) = find(self.features, name) else { return 0 };
        let brings = |&row: &usize| self.closure(self.features[row].1) >> removed & 1 != 0;
        (0..self.features.len()).filter(brings).fold(1 << removed, |bits, row| bits | 1 << row)
    }
}

#[cfg(test)]
mod tests {
    use truefold_ir::Triple;

    use super::{Family, find};

    fn family(arch: &str) -> &'static Family {
        Family::of(Triple::parse(arch).arch).unwrap()
    }

    #[test]
    fn tables_name_only_features_that_they_have() {
        for arch in "aarch64 amdgcn arm hexagon loongarch64 mips nvptx powerpc r600 riscv32 s390x sparc wasm32 x86_64"
            .split(' ')
        {
            let family = family(arch);
            let (default, baseline) = (family.defaults)(&Triple::parse(arch));
            assert!(family.features.len() <= 64 && find(family.processors, default).is_some(), "{arch}");
            let brought = family.features.iter().chain(family.processors).map(|row| row.1).chain([baseline]);
            for name in brought.flat_map(str::split_ascii_whitespace) {
                assert!(find(family.features, name).is_some(), "{arch}: {name}");
            }
        }
    }

    #[test]
    fn later_changes_win_and_removal_takes_dependents() {
        let (family, triple) = (family("aarch64"), Triple::parse("aarch64"));
        let has = |changes, name| family.contains(family.resolve(&triple, "", changes).unwrap(), name);
        assert!(has("+v9a", "lse") && has("-lse,+lse128", "lse") && has("+lse128,-lse128", "lse"));
        assert!(!has("", "lse") && !has("+lse128,-lse", "lse128") && !has("+unheard-of", "lse"));
        assert!(family.resolve(&triple, "gfx900", "").is_err());
    }
}
