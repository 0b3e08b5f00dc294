//! Finds the processes that a process has started, to see that none outlives it.

use super::*;

/// A process's descendants, by id.
pub fn descendants(id: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    children
        .split_whitespace()
        .map(|id| id.parse().unwrap())
        .flat_map(|id| descendants(id).into_iter().chain([id]))
        .collect()
}

/// Notes what a process has started, and gives a future that ends once all of that has.
pub fn none_left_behind(process: &Process) -> impl Future<Output = ()> + use<> {
    let started = descendants(process.id());
    assert!(!started.is_empty());
    let is_alive =
        |id: &u32| std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    async move { eventually!(!started.iter().any(is_alive)) }
}
