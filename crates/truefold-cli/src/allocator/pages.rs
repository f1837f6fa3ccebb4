//! New memory from the system.
//!
//! Huge pages make a short run a twentieth faster. But a virtual machine may hand its free ones back to its host, and
//! each then takes milliseconds to get. So a run takes them only once it is large, and only while they come quickly.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
const REGION: usize = 32 * HUGE_PAGE;
/// As many bytes of ordinary pages take less time than this.
const SLOW_HUGE_PAGE: Duration = Duration::from_millis(1);

/// What is left of the latest region.
static REST: Mutex<Fresh> = Mutex::new(Fresh::NONE);
static HUGE_PAGES_ARE_SLOW: AtomicBool = AtomicBool::new(false);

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
    let start = reserve(len)?;
    let first_huge = start.align_offset(HUGE_PAGE);
    let huge_pages = len.saturating_sub(first_huge).div_ceil(HUGE_PAGE);
    if huge_pages > 0 {
        prefer_huge(start.wrapping_add(first_huge), huge_pages * HUGE_PAGE);
    }
    let asked = Instant::now();
    advise(start, len, Advice::Populate);
    if huge_pages > 0 && asked.elapsed() > SLOW_HUGE_PAGE * huge_pages as u32 {
        HUGE_PAGES_ARE_SLOW.store(true, Ordering::Relaxed);
    }
    Some(Fresh { start, len })
}

fn reserve(len: usize) -> Option<*mut u8> {
    let mut rest = REST.lock().unwrap_or_else(PoisonError::into_inner);
    if rest.len < len {
        let mut region = std::mem::ManuallyDrop::new(memmap2::MmapMut::map_anon(REGION).ok()?);
        *rest = Fresh { start: region.as_mut_ptr(), len: REGION };
        // It then starts just after a huge page would, so that a small run reaches none.
        let skipped = rest.start.align_offset(HUGE_PAGE) + PAGE;
        rest.cut(skipped);
    }
    rest.cut(len)
}

/// Asks that memory which has not been touched yet get huge pages, unless those have been slow to come.
pub fn prefer_huge(start: *mut u8, len: usize) {
    if !HUGE_PAGES_ARE_SLOW.load(Ordering::Relaxed) {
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
