//! The command's memory allocator.
//!
//! A run is short and fills fresh memory all the time, so with the system's allocator a tenth of it goes to page
//! faults and to `malloc`. Here blocks are cut from pieces whose pages come all at once, and each thread keeps those
//! that it frees in lists by size, with no lock. A freed block may be cut up, but is never joined or given back to the
//! system.

#![expect(unsafe_code)]

mod pages;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};

use pages::Fresh;
pub use pages::stock;

const ALIGN: usize = 16;
/// Larger blocks come from the system, and go back to it.
const MAX_BLOCK: usize = 4 << 20;
/// The least that a thread takes at a time of new memory, which even the shortest run fills, and of its freed blocks.
const PIECE: usize = 128 << 10;
const MIN_PIECE: usize = 1 << 10;
const CLASS_COUNT: usize = size_class(MAX_BLOCK).0 + 1;

pub struct Allocator;

struct Heap {
    /// For each class the last block that was freed, which holds the address of the one before.
    freed: [Cell<*mut u8>; CLASS_COUNT],
    piece: Cell<Fresh>,
}

thread_local! {
    static HEAP: Heap = const { Heap { freed: [const { Cell::new(null_mut()) }; CLASS_COUNT], piece: Cell::new(Fresh::NONE) } };
}

/// The class of a size, and the size of that class's blocks: multiples of 16 up to 256, then eight to each doubling.
#[inline]
const fn size_class(size: usize) -> (usize, usize) {
    let last = size - 1;
    let shift = (last | 128).ilog2() as usize - 3;
    ((shift - 4) * 8 + (last >> shift), ((last >> shift) + 1) << shift)
}

const fn class_size(class: usize) -> usize {
    if class < 8 { (class + 1) * ALIGN } else { (class % 8 + 9) << (class / 8 + 3) }
}

#[inline]
fn class_of(layout: Layout) -> Option<(usize, usize)> {
    (layout.size() <= MAX_BLOCK && layout.align() <= ALIGN).then(|| size_class(layout.size()))
}

/// # Safety
/// The size is not zero.
#[inline(never)]
unsafe fn new_block(layout: Layout) -> *mut u8 {
    match class_of(layout) {
        Some((class, size)) => HEAP.with(|heap| heap.cut(class, size)).unwrap_or_else(|| exit()),
        // SAFETY: the caller's promise is passed on.
        None => adopt(unsafe { System.alloc(layout) }, layout.size()),
    }
}

/// Takes over a block from the system. A table that spans many pages is quicker to fill and to search in huge ones.
#[inline(never)]
fn adopt(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        exit();
    }
    if size > MAX_BLOCK {
        pages::prefer_huge(block, size);
    }
    block
}

#[cold]
fn exit() -> ! {
    crate::output::warn("truefold: error: out of memory");
    std::process::exit(1)
}

impl Heap {
    #[inline]
    fn take(&self, class: usize) -> Option<*mut u8> {
        let block = Some(self.freed[class].get()).filter(|block| !block.is_null())?;
        // SAFETY: `keep` wrote this link.
        self.freed[class].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    /// # Safety
    /// The block is aligned, has at least the size of the class, and has no other owner.
    #[inline]
    unsafe fn keep(&self, class: usize, block: *mut u8) {
        // SAFETY: every class has room for a link.
        unsafe { block.cast::<*mut u8>().write(self.freed[class].replace(block)) };
    }

    fn cut(&self, class: usize, size: usize) -> Option<*mut u8> {
        let mut piece = self.piece.get();
        if piece.len < size {
            // The largest functions go first, so the tables of one are too large for any later one unless they are cut up.
            let larger = (class + 1).max(const { size_class(MIN_PIECE).0 })..CLASS_COUNT;
            let freed = larger.into_iter().find_map(|it| Some(Fresh { start: self.take(it)?, len: class_size(it) }));
            let next = freed.or_else(|| pages::take(size.max(PIECE)))?;
            let mut rest = std::mem::replace(&mut piece, next);
            while rest.len > 0 {
                let largest = size_class(rest.len + 1).0 - 1;
                // SAFETY: only multiples of `ALIGN` have been cut from the piece.
                unsafe { self.keep(largest, rest.cut(class_size(largest))?) };
            }
        }
        piece.cut(size).inspect(|_| self.piece.set(piece))
    }
}

// SAFETY: a block is cut at a multiple of `ALIGN` and with the size of its class, and from then on is either with its
// user, in one list of that class, or the piece that one thread cuts from.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let freed = class_of(layout).and_then(|(class, _)| HEAP.with(|heap| heap.take(class)));
        // SAFETY: the caller's promises are passed on.
        freed.unwrap_or_else(|| unsafe { new_block(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: a layout with no class came from the system. Any other block is free, and of that class.
        unsafe {
            let Some((class, _)) = class_of(layout) else { return System.dealloc(block, layout) };
            HEAP.with(|heap| heap.keep(class, block));
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and only the new block is written.
        unsafe {
            if class_of(layout).is_none() {
                return adopt(System.alloc_zeroed(layout), layout.size());
            }
            let block = self.alloc(layout);
            block.write_bytes(0, layout.size());
            block
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new layout is valid, and what is copied fits both blocks.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(size, layout.align());
            match (class_of(layout), class_of(new_layout)) {
                (None, None) => adopt(System.realloc(old, layout, size), size),
                (before, after) if before == after => old,
                _ => {
                    let new = self.alloc(new_layout);
                    ptr::copy_nonoverlapping(old, new, size.min(layout.size()));
                    self.dealloc(old, layout);
                    new
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_has_one_aligned_size_that_wastes_little() {
        for wanted in 1..=MAX_BLOCK {
            let (class, size) = size_class(wanted);
            assert!(size >= wanted && size - wanted < (wanted / 8).max(ALIGN) + 1 && size % ALIGN == 0, "{wanted}");
            assert_eq!(class_size(class), size, "{wanted}");
        }
    }

    /// This test runs on the allocator, as the command does.
    #[test]
    fn blocks_keep_their_contents_as_they_grow_shrink_and_change_threads() {
        stock(usize::MAX);
        let churn = |mut blocks: Vec<Vec<u8>>, seed: usize| {
            for step in 0..800usize {
                let (tag, random) = (step % blocks.len(), (step + seed).wrapping_mul(0x9e37_79b9) >> 8);
                assert!(blocks[tag].iter().step_by(7).all(|&byte| byte == tag as u8));
                blocks[tag].resize(random % (1 << (random % 24)), tag as u8);
                blocks[tag].shrink_to_fit();
                assert!(vec![0u8; random % 300].iter().all(|&byte| byte == 0));
            }
            blocks
        };
        let both = |[first, second]: [Vec<Vec<u8>>; 2], seed| {
            let other = std::thread::spawn(move || churn(first, seed));
            [churn(second, seed + 1), other.join().unwrap()]
        };
        (0..3).fold([vec![Vec::new(); 200], vec![Vec::new(); 199]], both);
    }
}
