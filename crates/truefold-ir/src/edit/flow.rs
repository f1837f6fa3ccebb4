//! The analyses of control flow, which the editor keeps until an edge changes.

use std::sync::{Arc, OnceLock};

use crate::{Change, Dominators, Editor, LoopForest};

#[derive(Default)]
pub(super) struct FlowCache {
    dominators: OnceLock<Arc<Dominators>>,
    loops: OnceLock<Arc<LoopForest>>,
}

impl Editor<'_> {
    /// The dominator tree as it is now. Whoever keeps it across a change of edges keeps the old one.
    pub fn dominators(&self) -> Arc<Dominators> {
        self.flow.dominators.get_or_init(|| Arc::new(Dominators::new(self))).clone()
    }

    /// The loops as they are now. Whoever keeps them across a change of edges keeps the old ones.
    pub fn loops(&self) -> Arc<LoopForest> {
        self.flow.loops.get_or_init(|| Arc::new(LoopForest::new(self, &self.dominators()))).clone()
    }

    /// Logs a change of blocks or edges.
    pub(super) fn note_control_flow(&mut self) {
        self.log.push(Change::ControlFlow);
        self.flow = FlowCache::default();
    }
}
