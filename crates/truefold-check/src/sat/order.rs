//! The order in which variables are decided: those of recent conflicts first.

/// How much more each conflict counts than the one before.
const GROWTH: f64 = 1.05;
const MAX_ACTIVITY: f64 = 1e100;

/// A binary heap of variables, by activity.
pub struct Order {
    activity: Vec<f64>,
    heap: Vec<usize>,
    places: Vec<Option<usize>>,
    bump: f64,
}

impl Order {
    pub fn new(count: usize) -> Self {
        Self {
            activity: vec![0.0; count],
            heap: (0..count).collect(),
            places: (0..count).map(Some).collect(),
            bump: 1.0,
        }
    }

    pub fn insert(&mut self, var: usize) {
        if self.places[var].is_none() {
            self.heap.push(var);
            self.raise(var, self.heap.len() - 1);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let last = self.heap.pop()?;
        let first = self.heap.first().copied().unwrap_or(last);
        self.places[first] = None;
        if first != last {
            self.sink(last, 0);
        }
        Some(first)
    }

    /// Notes that a variable had a part in the current conflict.
    pub fn promote(&mut self, var: usize) {
        self.activity[var] += self.bump;
        if let Some(place) = self.places[var] {
            self.raise(var, place);
        }
    }

    pub fn end_conflict(&mut self) {
        self.bump *= GROWTH;
        if self.bump > MAX_ACTIVITY {
            self.activity.iter_mut().for_each(|activity| *activity /= MAX_ACTIVITY);
            self.bump /= MAX_ACTIVITY;
        }
    }

    fn put(&mut self, var: usize, place: usize) {
        (self.heap[place], self.places[var]) = (var, Some(place));
    }

    fn raise(&mut self, var: usize, mut place: usize) {
        while place > 0 && self.activity[self.heap[(place - 1) / 2]] < self.activity[var] {
            self.put(self.heap[(place - 1) / 2], place);
            place = (place - 1) / 2;
        }
        self.put(var, place);
    }

    fn sink(&mut self, var: usize, mut place: usize) {
        loop {
            let activity = |place| self.heap.get(place).map_or(-1.0, |&var: &usize| self.activity[var]);
            let child = 2 * place + 1 + usize::from(activity(2 * place + 2) > activity(2 * place + 1));
            if activity(child) <= self.activity[var] {
                return self.put(var, place);
            }
            self.put(self.heap[child], place);
            place = child;
        }
    }
}
