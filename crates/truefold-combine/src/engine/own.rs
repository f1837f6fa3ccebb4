//! A user's rules, each of which fires only at the types where a referee allows it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use rustc_hash::FxHashMap;
use truefold_ir::{Editor, Global, Type};
use truefold_rules::{Arm, Error, Form, Rule, Sort};

/// Says whether a form of a rule may fire with these types for its type variables, or else why not. It is asked once
/// for each form and types. Other threads wait for its answer, so it must not wait for the thread pool.
pub type Referee = Box<dyn Fn(&Rule, &Arm, &Form, &[Sort]) -> Result<(), String> + Send + Sync>;

/// A form, by its place among the rules, and its types.
type Question = ([usize; 3], Vec<Sort>);

pub(crate) struct OwnRules {
    pub rules: Vec<Rule>,
    pub hidden: Vec<Error>,
    origins: Vec<Option<[usize; 3]>>,
    referee: Referee,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    answers: FxHashMap<Question, Arc<OnceLock<Result<(), String>>>>,
    /// The first refusal in each function.
    refusals: FxHashMap<Global, (Question, String)>,
}

impl OwnRules {
    pub fn new(rules: Vec<Rule>, origins: Vec<Option<[usize; 3]>>, hidden: Vec<Error>, referee: Referee) -> Self {
        Self { rules, hidden, origins, referee, record: Mutex::default() }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("no thread panics while it holds the lock")
    }

    /// Whether the form with this rank may fire at these lane types. A built-in one always may.
    #[cold]
    pub fn allows(&self, editor: &Editor<'_>, rank: usize, types: &[Type]) -> bool {
        let Some(origin @ [rule, arm, form]) = self.origins[rank] else { return true };
        if self.record().refusals.contains_key(&editor.function()) {
            return false;
        }
        let question: Question = (origin, types.iter().map(|&ty| Sort::of(editor.ctx, ty)).collect());
        let answer = Arc::clone(self.record().answers.entry(question.clone()).or_default());
        let (rule, arm) = (&self.rules[rule], &self.rules[rule].arms[arm]);
        let answer = answer.get_or_init(|| (self.referee)(rule, arm, &arm.forms[form], &question.1));
        if let Err(why) = answer {
            self.record().refusals.insert(editor.function(), (question, why.clone()));
        }
        answer.is_ok()
    }

    pub fn refusal_in(&self, function: Global) -> Option<String> {
        self.record().refusals.get(&function).map(|(_, why)| why.clone())
    }

    /// The refusal of the earliest form at the narrowest types, whichever thread met it.
    pub fn refusal(&self) -> Option<String> {
        self.record().refusals.values().min().map(|(_, why)| why.clone())
    }
}
