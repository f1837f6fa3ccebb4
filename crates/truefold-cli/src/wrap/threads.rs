//! Taking no more cores than `make -j` or cargo has to spare.

use jobserver::{Acquired, Client, FromEnvErrorKind};

/// The right to run some threads, until this is dropped.
pub(super) struct Threads {
    pub count: usize,
    _tokens: Vec<Acquired>,
}

/// The build's job server.
pub(super) struct Jobs {
    client: Option<Client>,
    /// Whether the build runs jobs in parallel, and has not passed its server on.
    is_crowded: bool,
}

impl Jobs {
    /// Call this before any file is opened.
    #[expect(unsafe_code)]
    pub fn inherit() -> Self {
        // SAFETY: the descriptors that the environment names are not ours, since nothing has been opened yet. They are
        // checked to be pipes, and this is the only client that is made of them.
        let found = unsafe { Client::from_env_ext(true) }.client;
        let is_absent = |kind| matches!(kind, FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver);
        Self { is_crowded: found.as_ref().is_err_and(|error| !is_absent(error.kind())), client: found.ok() }
    }

    /// As many threads as are free now, and at least this one.
    pub fn take(&self) -> Threads {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        match &self.client {
            Some(client) => {
                let tokens: Vec<_> = (1..cores).map_while(|_| client.try_acquire().ok().flatten()).collect();
                Threads { count: 1 + tokens.len(), _tokens: tokens }
            }
            None => Threads { count: if self.is_crowded { 1 } else { cores }, _tokens: Vec::new() },
        }
    }
}

impl Threads {
    /// Does some work whose parallel parts use these threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T, String> + Send) -> Result<T, String> {
        const STACK_BYTES: usize = 8 << 20;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.count).stack_size(STACK_BYTES).build();
        pool.map_err(|error| error.to_string())?.install(work)
    }
}
