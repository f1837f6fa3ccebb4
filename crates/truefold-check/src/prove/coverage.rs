//! A set of choices of types, and how it is written.

use std::collections::BTreeMap;
use std::fmt;

use truefold_rules::{Form, Sort};

/// Choices of the types that a rule leaves open, in the order of its pattern.
///
/// It is written as `i1-i8, i16, (i16, i1-i3 i8)`, where the last item stands for four pairs.
#[derive(Clone, Debug, Default)]
pub struct Coverage(pub(crate) Vec<Vec<Sort>>);

impl Coverage {
    /// One choice of types for a form's type variables.
    #[doc(hidden)]
    pub fn of(form: &Form, sorts: &[Sort]) -> Self {
        Self(vec![super::instances::open(form, sorts)])
    }

    /// The number of choices.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The width of its widest type.
    pub fn max_width(&self) -> u32 {
        self.0.iter().flatten().map(|sort| sort.width()).max().unwrap_or(0)
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups = BTreeMap::<(usize, &[Sort]), Vec<Sort>>::new();
        for (last, others) in self.0.iter().filter_map(|sorts| sorts.split_last()) {
            groups.entry((others.len(), others)).or_default().push(*last);
        }
        let mut items: Vec<String> =
            self.0.iter().filter(|it| it.is_empty()).map(|_| "the types that it names".into()).collect();
        for ((_, others), mut lasts) in groups {
            lasts.sort_unstable();
            let is_next = |a: &Sort, b: &Sort| a.is_int() && *b == Sort::Int(a.width() + 1);
            let runs = lasts.chunk_by(is_next).map(|run| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            });
            if others.is_empty() {
                items.extend(runs);
            } else {
                let others: String = others.iter().map(|sort| format!("{sort}, ")).collect();
                items.push(format!("({others}{})", runs.collect::<Vec<_>>().join(" ")));
            }
        }
        f.write_str(&items.join(", "))
    }
}
