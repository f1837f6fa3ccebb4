//! New memory from the system.
//!
//! Huge pages make a short run a twentieth faster. But a virtual machine may hand its free ones back to its host, and
//! each then takes milliseconds to get. So they are asked for only once a run is large, and only while they come
//! quickly. A spare thread tries the first few, so that no other waits for them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
const REGION: usize = 32 * HUGE_PAGE;
/// As many bytes of ordinary pages take less time than this.
const SLOW_HUGE_PAGE: Duration = Duration::from_millis(1);
/// The most huge pages that are stocked.
const MAX_STOCK: usize = 4;

/// What is left of the latest region.
static REST: Mutex<Fresh> = Mutex::new(Fresh::NONE);
/// Huge pages that are there already.
static STOCK: Mutex<Fresh> = Mutex::new(Fresh::NONE);
static AVOIDS_HUGE_PAGES: AtomicBool = AtomicBool::new(false);

/// Memory that blocks are cut from.
#[derive(Clone, Copy)]
pub struct Fresh {
    pub start: *mut u8,
    pub len: usize,
}

// SAFETY: the memory belongs to whoever holds this.
unsafe impl Send for Fresh {}

impl Fresh {
    pub const NONE: Self = Self { start: std::ptr::null_mut(), len: 0 };

    pub fn cut(&mut self, size: usize) -> Option<*mut u8> {
        let block = self.start;
        *self = Self { len: self.len.checked_sub(size)?, start: block.wrapping_add(size) };
        Some(block)
    }
}

/// So many bytes, which are a whole number of pages and at most half a region. One call gets them sooner than a fault
/// for each page would.
pub fn take(len: usize) -> Option<Fresh> {
    if let Some(start) = lock(&STOCK).cut(len) {
        return Some(Fresh { start, len });
    }
    let start = reserve(len)?;
    let first_huge = start.align_offset(HUGE_PAGE);
    let huge_pages = len.saturating_sub(first_huge).div_ceil(HUGE_PAGE);
    if huge_pages > 0 {
        prefer_huge(start.wrapping_add(first_huge), huge_pages * HUGE_PAGE);
    }
    if populate(start, len) > SLOW_HUGE_PAGE * huge_pages as u32 && huge_pages > 0 {
        AVOIDS_HUGE_PAGES.store(true, Ordering::Relaxed);
    }
    Some(Fresh { start, len })
}

/// Has another thread of the pool stock huge pages for a run that will fill so many bytes. Call it at most once.
pub fn stock(bytes: usize) {
    AVOIDS_HUGE_PAGES.store(true, Ordering::Relaxed);
    rayon::spawn(move || {
        let Some(Fresh { start, .. }) = map_region() else { return };
        lock(&STOCK).start = start;
        advise(start, MAX_STOCK * HUGE_PAGE, Advice::Huge);
        let are_quick = (0..MAX_STOCK.min(bytes / HUGE_PAGE)).all(|page| {
            let time = populate(start.wrapping_add(page * HUGE_PAGE), HUGE_PAGE);
            lock(&STOCK).len += HUGE_PAGE;
            time <= SLOW_HUGE_PAGE
        });
        AVOIDS_HUGE_PAGES.store(!are_quick, Ordering::Relaxed);
    });
}

fn lock(memory: &Mutex<Fresh>) -> MutexGuard<'_, Fresh> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Addresses that start with a huge page, and are never given back.
fn map_region() -> Option<Fresh> {
    let mut mapping = std::mem::ManuallyDrop::new(memmap2::MmapMut::map_anon(REGION).ok()?);
    let mut region = Fresh { start: mapping.as_mut_ptr(), len: REGION };
    region.cut(region.start.align_offset(HUGE_PAGE)).and(Some(region))
}

fn reserve(len: usize) -> Option<*mut u8> {
    let mut rest = lock(&REST);
    if rest.len < len {
        *rest = map_region()?;
        // A small run then reaches no huge page.
        rest.cut(PAGE);
    }
    rest.cut(len)
}

/// Gets the pages of some memory, and says how long that took.
fn populate(start: *mut u8, len: usize) -> Duration {
    let asked = Instant::now();
    advise(start, len, Advice::Populate);
    asked.elapsed()
}

/// Asks that memory which has not been touched yet get huge pages, unless one has been slow to come.
pub fn prefer_huge(start: *mut u8, len: usize) {
    if !AVOIDS_HUGE_PAGES.load(Ordering::Relaxed) {
        advise(start, len, Advice::Huge);
    }
}

enum Advice {
    Huge,
    Populate,
}

/// Any run works without advice, so an error is of no concern.
#[cfg(target_os = "linux")]
fn advise(start: *mut u8, len: usize, advice: Advice) {
    let advice = match advice {
        Advice::Huge => rustix::mm::Advice::LinuxHugepage,
        Advice::Populate => rustix::mm::Advice::LinuxPopulateWrite,
    };
    let before = start.addr() % PAGE;
    // SAFETY: neither advice changes any contents, whatever else shares the first and the last page.
    _ = unsafe { rustix::mm::madvise(start.wrapping_sub(before).cast(), before + len, advice) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize, _: Advice) {}
