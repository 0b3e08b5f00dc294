//! Rules about the source: imports run one way, each outside system has one crate that knows it, and no SQL notifies.

use std::path::Path;

#[test]
fn crates_depend_only_on_those_below_them() {
    let allowed = [
        ("shared/domain", ""),
        ("shared/telemetry", ""),
        ("shared/store", "leasehold-domain leasehold-telemetry sqlx backoff"),
        ("shared/dispatch", "leasehold-domain leasehold-store leasehold-telemetry lapin"),
        ("shared/outbound", "leasehold-domain"),
        ("api", "leasehold-domain leasehold-store leasehold-dispatch leasehold-telemetry"),
        ("worker", "leasehold-domain leasehold-store leasehold-dispatch leasehold-telemetry leasehold-outbound"),
        ("reaper", "leasehold-domain leasehold-store leasehold-dispatch leasehold-telemetry leasehold-outbound"),
    ];
    for (folder, allowed) in allowed {
        let manifest =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("Cargo.toml"))
                .unwrap();
        let names: Vec<_> = manifest
            .split_once("[dependencies]")
            .unwrap()
            .1
            .lines()
            .filter_map(|line| line.split(['.', ' ']).next())
            .collect();
        let guarded =
            names.iter().filter(|name| name.starts_with("leasehold") || ["sqlx", "lapin", "backoff"].contains(name));
        guarded.for_each(|name| {
            assert!(allowed.split(' ').any(|allowed| allowed == *name), "{folder} must not use {name}")
        });
        assert!(folder != "shared/domain" || !names.iter().any(|name| ["tokio", "rand", "reqwest"].contains(name)));
    }
}

/// A transaction that notifies takes a lock of the whole database until it has committed, so commits would queue.
#[test]
fn no_statement_or_trigger_notifies() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut paths = ["migrations", "shared/store/sql", "shared/store/src"].map(|folder| root.join(folder)).to_vec();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(std::fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let text = std::fs::read_to_string(&path).unwrap().to_lowercase();
            assert!(!text.contains("notify"), "{}", path.display());
        }
    }
}
