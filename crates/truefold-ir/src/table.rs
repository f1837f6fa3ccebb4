//! A table that many threads read and extend at once.

/// Entries keep their index for good. Those from before the last [`Self::settle`] are the quickest to read.
pub(crate) struct Table<T> {
    settled: Vec<T>,
    recent: boxcar::Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { settled: Vec::new(), recent: boxcar::Vec::new() }
    }
}

impl<T> Table<T> {
    /// Appends an entry, and returns its index.
    pub fn push(&self, entry: T) -> usize {
        self.settled.len() + self.recent.push(entry)
    }

    /// Moves the recent entries to where a plain index finds them.
    pub fn settle(&mut self) {
        // Waiting until they are worth it keeps the copying linear, however often this is called.
        if self.recent.count() > self.settled.len() / 64 {
            self.settled.reserve_exact(self.recent.count());
            self.settled.extend(std::mem::take(&mut self.recent));
        }
    }

    pub fn get_mut(&mut self, index: usize) -> &mut T {
        match index.checked_sub(self.settled.len()) {
            None => &mut self.settled[index],
            Some(index) => self.recent.get_mut(index).expect("the index came from this table"),
        }
    }

    /// Every entry with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let recent = self.recent.iter().map(|(index, entry)| (self.settled.len() + index, entry));
        self.settled.iter().enumerate().chain(recent)
    }

    /// One more than the largest index.
    pub fn count(&self) -> usize {
        self.settled.len() + self.recent.count()
    }

    #[cold]
    #[inline(never)]
    fn recent(&self, index: usize) -> &T {
        &self.recent[index - self.settled.len()]
    }
}

impl<T> std::ops::Index<usize> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        self.settled.get(index).unwrap_or_else(|| self.recent(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_survive_settling() {
        let mut table = Table::default();
        for number in 0..1000 {
            assert_eq!(table.push(number), number);
            if number % 7 == 0 {
                table.settle();
            }
        }
        assert!(table.settled.len() > 900 && table.recent.count() > 0);
        assert!(table.iter().map(|(index, &entry)| (index, entry)).eq((0..1000).map(|number| (number, number))));
        assert!((0..table.count()).all(|index| table[index] == index && *table.get_mut(index) == index));
    }
}
