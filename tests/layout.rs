//! Rules about the source: imports run one way, each outside system has one crate that knows it, and no SQL notifies.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

/// Each with the crates of ours, and the guarded libraries, that it may use.
const CRATES: [(&str, &str); 13] = [
    ("shared/base", ""),
    ("shared/definitions", "base"),
    ("shared/engine", "base definitions"),
    ("shared/wire", "base definitions engine"),
    ("shared/telemetry", ""),
    ("shared/store", "base definitions engine wire telemetry sqlx sqlx-core backon tokio rand"),
    ("shared/broker", "base engine store telemetry lapin tokio"),
    ("shared/outbound", "base definitions tokio reqwest"),
    ("shared/models", "base definitions engine outbound"),
    ("api", "base definitions engine wire store broker telemetry outbound models tokio reqwest"),
    ("worker", "base definitions engine wire store broker telemetry outbound models tokio reqwest"),
    ("reaper", "base definitions engine wire store broker telemetry outbound tokio reqwest"),
    ("cli", "base definitions engine wire store broker telemetry outbound models api worker reaper tokio reqwest"),
];
const GUARDED: [&str; 7] = ["sqlx", "sqlx-core", "lapin", "backon", "tokio", "rand", "reqwest"];
const ENGINE_LAYERS: [&str; 5] = ["access", "model", "policy", "commands", "planners"];

/// The path of a module within its crate.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Every path that the code names, with `a::{b, c}` spelled out as `a::b` and `a::c`. Tests do not count.
fn paths_in(source: &str) -> Vec<Module> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r##"(?s)//[^\n]*|r#".*?"#|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|::\{|::|\w+|\S"##).unwrap()
    });
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let (mut paths, mut path, mut prefixes, mut goes_on) = (Vec::new(), Module::new(), Vec::<Module>::new(), false);
    for token in TOKEN.find_iter(code).map(|token| token.as_str()) {
        let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
        match token {
            "::" => {}
            "::{" => prefixes.push(std::mem::take(&mut path)),
            _ if is_word && goes_on => path.push(token.into()),
            _ => {
                paths.extend(Some(std::mem::take(&mut path)).filter(|path| path.len() > 1));
                if token == "}" {
                    prefixes.pop();
                } else if is_word {
                    path = prefixes.last().into_iter().flatten().cloned().chain([token.into()]).collect();
                }
            }
        }
        goes_on = token == "::";
    }
    paths
}

/// For each file of a crate, the other files that it names something in.
fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let target = |from: &Module, path: Module| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        let mut whole = match &*path[0] {
            "crate" => path[1..].to_vec(),
            "self" => [from, &path[1..]].concat(),
            "super" => [&from[..from.len() - ups], &path[ups..]].concat(),
            _ => [&from[..], &path].concat(),
        };
        while !sources.contains_key(&whole) {
            whole.pop();
        }
        Some(whole).filter(|target| target != from)
    };
    let of = |from, source| paths_in(source).into_iter().filter_map(|path| target(from, path)).collect();
    sources.iter().map(|(module, source)| (module.clone(), of(module, source))).collect()
}

fn imports_of_crate(folder: &str) -> Imports {
    let source = root().join(folder).join("src");
    let files = files_under(source.clone()).into_iter().filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let read = |path: PathBuf| {
        let names = path.strip_prefix(&source).unwrap().with_extension("");
        let names = names.iter().map(|name| name.to_str().unwrap().to_owned());
        let module = names.filter(|name| !["mod", "lib", "main"].contains(&&**name)).collect();
        (module, fs::read_to_string(&path).unwrap())
    };
    imports(&files.map(read).collect())
}

/// What is left once every file that imports none of the rest, or that none of them imports, has been taken away.
fn circles(mut imports: Imports) -> Vec<String> {
    loop {
        let before = imports.clone();
        imports.retain(|module, targets| {
            targets.iter().any(|target| before.contains_key(target)) && before.values().any(|it| it.contains(module))
        });
        if imports.len() == before.len() {
            return imports.into_keys().map(|module| module.join("/")).collect();
        }
    }
}

#[test]
fn crates_depend_only_on_those_below_them() {
    for (folder, allowed) in CRATES {
        let manifest = fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap();
        let lines = manifest.split_once("[dependencies]").unwrap().1.lines().take_while(|line| !line.starts_with('['));
        for name in lines.filter_map(|line| line.split(['.', ' ']).next()) {
            let guarded = name.strip_prefix("leasehold-").or(GUARDED.contains(&name).then_some(name));
            assert!(guarded.is_none_or(|name| allowed.split(' ').any(|it| it == name)), "{folder} must not use {name}");
        }
    }
}

#[test]
fn no_files_of_a_crate_import_each_other_in_a_circle() {
    for (folder, _) in CRATES {
        assert_eq!(circles(imports_of_crate(folder)), [""; 0], "in {folder}");
    }
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let files = [
        ("", "mod a; mod d; // crate::a::Thing"),
        ("a", "mod b; fn f() { b::g() }"),
        ("a b", "use super::super::{d::{self, Other}, Root};"),
        ("d", "const S: &str = \"}\"; type T = crate::a::Thing;"),
    ];
    let sources = files.map(|(module, source)| (module.split_whitespace().map(Into::into).collect(), source.into()));
    assert_eq!(circles(imports(&sources.into())), ["a", "a/b", "d"]);
}

#[test]
fn each_layer_of_the_engine_uses_only_those_before_it() {
    let layer = |module: &Module| ENGINE_LAYERS.iter().position(|layer| module[0] == *layer).unwrap();
    for (module, targets) in imports_of_crate("shared/engine") {
        for target in targets {
            assert!(layer(&target) <= layer(&module), "{module:?} must not use {target:?}");
        }
    }
}

/// A transaction that notifies takes a lock of the whole database until it has committed, so commits would queue.
#[test]
fn no_statement_or_trigger_notifies() {
    for path in ["migrations", "shared/store/src"].into_iter().flat_map(|folder| files_under(root().join(folder))) {
        assert!(!fs::read_to_string(&path).unwrap().to_lowercase().contains("notify"), "{}", path.display());
    }
}
