//! Binary decision diagrams: boolean functions in a canonical form.

use rustc_hash::{FxHashMap, FxHashSet};

/// A function, as the index of its root. Equal functions have one index.
pub(super) type Ref = u32;
/// A variable. A lesser one is nearer the root.
pub(super) type Var = u32;

pub(super) const FALSE: Ref = 0;
pub(super) const TRUE: Ref = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    var: Var,
    low: Ref,
    high: Ref,
}

/// What a walk has made of the nodes that it has seen.
pub(super) type Memo = FxHashMap<Ref, Ref>;

/// The arena. Recursion is no deeper than there are variables.
pub(super) struct Bdd {
    nodes: Vec<Node>,
    by_node: FxHashMap<Node, Ref>,
    results: FxHashMap<[Ref; 3], Ref>,
    /// The steps that are left. Once there are none, every result is meaningless.
    pub budget: usize,
}

impl Bdd {
    pub fn new(budget: usize) -> Self {
        let nodes = [FALSE, TRUE].map(|own| Node { var: Var::MAX, low: own, high: own }).into();
        Self { nodes, by_node: FxHashMap::default(), results: FxHashMap::default(), budget }
    }

    pub fn var(&mut self, var: Var) -> Ref {
        self.node(var, FALSE, TRUE)
    }

    fn node(&mut self, var: Var, low: Ref, high: Ref) -> Ref {
        if low == high {
            return low;
        }
        *self.by_node.entry(Node { var, low, high }).or_insert_with_key(|&node| {
            self.nodes.push(node);
            self.nodes.len() as Ref - 1
        })
    }

    /// `yes` where `condition` holds, and elsewhere `no`.
    pub fn ite(&mut self, condition: Ref, yes: Ref, no: Ref) -> Ref {
        let (yes, no) = (if yes == condition { TRUE } else { yes }, if no == condition { FALSE } else { no });
        let key = match (condition, yes, no) {
            (TRUE, ..) => return yes,
            (FALSE, ..) => return no,
            (_, TRUE, FALSE) => return condition,
            _ if yes == no || self.budget == 0 => return yes,
            (_, TRUE, _) => [condition.min(no), TRUE, condition.max(no)],
            (.., FALSE) => [condition.min(yes), condition.max(yes), FALSE],
            _ => [condition, yes, no],
        };
        if let Some(&result) = self.results.get(&key) {
            return result;
        }
        self.budget -= 1;
        let nodes = key.map(|part| (part, self.nodes[part as usize]));
        let var = nodes.iter().fold(Var::MAX, |least, (_, node)| least.min(node.var));
        let [a, b, c] = nodes.map(|(own, node)| if node.var == var { [node.low, node.high] } else { [own; 2] });
        let (low, high) = (self.ite(a[0], b[0], c[0]), self.ite(a[1], b[1], c[1]));
        let result = self.node(var, low, high);
        self.results.insert(key, result);
        result
    }

    /// Rebuilds a function from its leaves up. `join` gets each node's variable, and what became of its low and high side.
    pub fn fold(&mut self, root: Ref, memo: &mut Memo, join: &impl Fn(&mut Self, Var, Ref, Ref) -> Ref) -> Ref {
        if root <= TRUE || self.budget == 0 {
            return root;
        }
        if let Some(&result) = memo.get(&root) {
            return result;
        }
        self.budget -= 1;
        let Node { var, low, high } = self.nodes[root as usize];
        let (low, high) = (self.fold(low, memo, join), self.fold(high, memo, join));
        let result = join(self, var, low, high);
        memo.insert(root, result);
        result
    }

    /// Whether a function holds for some values of the variables that `is_bound` accepts.
    pub fn exists(&mut self, root: Ref, memo: &mut Memo, is_bound: impl Fn(Var) -> bool) -> Ref {
        let join = |bdd: &mut Self, var, low, high| {
            if is_bound(var) { bdd.ite(low, TRUE, high) } else { bdd.node(var, low, high) }
        };
        self.fold(root, memo, &join)
    }

    /// A function with values for some of its variables.
    pub fn restrict(&mut self, root: Ref, value_of: impl Fn(Var) -> Option<bool>) -> Ref {
        self.restrict_part(root, &mut Memo::default(), &value_of)
    }

    fn restrict_part(&mut self, root: Ref, memo: &mut Memo, value_of: &impl Fn(Var) -> Option<bool>) -> Ref {
        if let Some(&result) = if root <= TRUE { Some(&root) } else { memo.get(&root) } {
            return result;
        }
        let Node { var, low, high } = self.nodes[root as usize];
        let result = match value_of(var) {
            Some(value) => self.restrict_part(if value { high } else { low }, memo, value_of),
            None => {
                let (low, high) = (self.restrict_part(low, memo, value_of), self.restrict_part(high, memo, value_of));
                self.node(var, low, high)
            }
        };
        memo.insert(root, result);
        result
    }

    /// Whether a function holds where just these variables do.
    pub fn holds(&self, mut root: Ref, set: &FxHashSet<Var>) -> bool {
        while root > TRUE {
            let Node { var, low, high } = self.nodes[root as usize];
            root = if set.contains(&var) { high } else { low };
        }
        root == TRUE
    }

    /// Some variables that make a function hold if the others are false.
    pub fn witness(&self, mut root: Ref) -> impl Iterator<Item = Var> {
        let step = move || {
            let Node { var, low, high } = Some(self.nodes[root as usize]).filter(|_| root > TRUE)?;
            root = if low == FALSE { high } else { low };
            Some((low == FALSE).then_some(var))
        };
        std::iter::from_fn(step).flatten()
    }

    /// The variables that some functions depend on.
    pub fn support(&self, roots: impl IntoIterator<Item = Ref>) -> FxHashSet<Var> {
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(part) = pending.pop() {
            if part > TRUE && seen.insert(part) {
                pending.extend([self.nodes[part as usize].low, self.nodes[part as usize].high]);
            }
        }
        seen.into_iter().map(|part| self.nodes[part as usize].var).collect()
    }
}
