//! The threads that a command runs on, and their memory.

use std::sync::{Condvar, Mutex, PoisonError};

use tokio::runtime::{Builder, Runtime};

/// Heavy work moves between threads, and glibc would keep what each of them has freed for that thread alone.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Heavy work that waits for its turn takes a thread, and there must be one left to run the async tasks.
const MAX_BLOCKING_THREADS: usize = 16_384;

static FREE_CORES: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

pub fn start() -> std::io::Result<Runtime> {
    let runtime = Builder::new_multi_thread().enable_all().max_blocking_threads(MAX_BLOCKING_THREADS).build()?;
    *FREE_CORES.0.lock().unwrap_or_else(PoisonError::into_inner) = runtime.metrics().num_workers().div_ceil(2);
    leasehold_base::effort::run_heavy_work_with(run_heavy);
    Ok(runtime)
}

/// Hands this thread's async tasks to another. Heavy work gets half of the cores, which also bounds its memory.
fn run_heavy(work: &mut dyn FnMut()) {
    struct Core;
    impl Drop for Core {
        fn drop(&mut self) {
            *FREE_CORES.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
            FREE_CORES.1.notify_one();
        }
    }
    tokio::task::block_in_place(|| {
        let free = FREE_CORES.0.lock().unwrap_or_else(PoisonError::into_inner);
        *FREE_CORES.1.wait_while(free, |free| *free == 0).unwrap_or_else(PoisonError::into_inner) -= 1;
        let _core = Core;
        work();
    });
}
