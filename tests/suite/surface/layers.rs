//! Imports go downward only, as `docs/architecture.md` lists the layers, and never in a circle through a folder.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use syn::visit::{self, Visit};

use super::source::{ItemPath, Source, imports, names};

/// Each module's depth, from the table of layers. A row without a name continues the layer above.
fn depths() -> BTreeMap<&'static str, usize> {
    let page = include_str!("../../../docs/architecture.md").lines();
    let rows = page.skip_while(|line| !line.starts_with("| layer")).skip(2).take_while(|line| line.starts_with('|'));
    let (mut depths, mut depth) = (BTreeMap::new(), 0);
    for cells in rows.map(|row| Vec::from_iter(row.split('|'))) {
        depth += usize::from(!cells[1].trim().is_empty());
        depths.extend(cells[2].split('`').skip(1).step_by(2).map(|module| (module, depth)));
    }
    depths
}

/// Every path that is imported or written out.
#[derive(Default)]
struct Paths(Vec<ItemPath>);

impl Visit<'_> for Paths {
    fn visit_item(&mut self, item: &syn::Item) {
        self.0.extend(imports(item).into_iter().map(|(_, path)| path));
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(names(path));
        visit::visit_path(self, path);
    }
}

fn paths_in(items: &[syn::Item]) -> BTreeSet<ItemPath> {
    let mut paths = Paths::default();
    items.iter().for_each(|item| paths.visit_item(item));
    paths.0.into_iter().collect()
}

/// Each module with each module that it uses.
type Dependencies = BTreeSet<(ItemPath, ItemPath)>;

/// An item counts both where it is imported from and where it is defined, so
/// that no re-export hides a dependency.
fn dependencies(source: &Source) -> Dependencies {
    let mut pairs = BTreeSet::new();
    for (module, items) in source.0.iter().filter(|(module, _)| !module.is_empty()) {
        // A name on its own is local, or has an import, which is among the paths too.
        for path in paths_in(items).into_iter().filter(|path| path.len() > 1) {
            let as_module = |length: usize| source.resolve(module, &[&path[..length], &["self".into()]].concat());
            let steps = (1..=path.len()).filter_map(as_module).chain(source.resolve(module, &path));
            for mut used in steps {
                if !source.0.contains_key(&used) {
                    used.pop();
                }
                pairs.insert((module.clone(), used));
            }
        }
    }
    pairs
}

fn upward_imports(dependencies: &Dependencies, depths: &BTreeMap<&str, usize>) -> Vec<String> {
    let depth = |module: &str| *depths.get(module).unwrap_or_else(|| panic!("docs/architecture.md lacks `{module}`"));
    let pairs = dependencies.iter().filter(|(_, used)| !used.is_empty());
    let upward = pairs.filter(|(user, used)| depth(&used[0]) < depth(&user[0]));
    upward.map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::"))).collect()
}

/// For each folder that depends on itself through its sibling folders and files, a shortest such circle.
fn circles(source: &Source, dependencies: &Dependencies) -> Vec<String> {
    let mut siblings = BTreeMap::<ItemPath, BTreeSet<ItemPath>>::new();
    for (user, used) in dependencies {
        if let Some(fork) = user.iter().zip(used).position(|(a, b)| a != b) {
            siblings.entry(user[..=fork].into()).or_default().insert(used[..=fork].into());
        }
    }
    let is_folder =
        |module: &&ItemPath| source.0.keys().any(|other| other.len() > module.len() && other.starts_with(module));
    let next = |module: &ItemPath| siblings.get(module).cloned().unwrap_or_default();
    let circle_from = |folder| pathfinding::prelude::bfs_loop(folder, next);
    let circles = siblings.keys().filter(is_folder).filter_map(circle_from);
    circles.map(|circle| circle.iter().map(|module| module.join("::")).join(" → ")).collect()
}

#[test]
fn imports_go_downward_and_never_in_a_circle() {
    let source = Source::read();
    let used = dependencies(&source);
    assert_eq!([upward_imports(&used, &depths()), circles(&source, &used)].concat(), [""; 0]);
}

#[test]
fn only_storage_knows_rocksdb() {
    for (module, items) in Source::read().0 {
        let uses_rocksdb = paths_in(&items).iter().any(|path| path[0] == "rocksdb");
        assert!(!uses_rocksdb || module[0] == "storage", "{} uses RocksDB", module.join("::"));
    }
}

#[test]
fn an_upward_import_and_a_circle_are_found_behind_re_exports() {
    let files = [
        ("", "pub use top::Handle;"),
        ("top", "pub struct Handle;"),
        ("low", "pub use helper::help;"),
        ("low/helper", "pub fn help() { super::a::inner::work() }"),
        ("low/a", ""),
        ("low/a/inner", "use crate::Handle; pub fn work() { crate::low::help() }"),
    ];
    let parse = |(path, text): (&str, &str)| {
        (path.split_terminator('/').map(String::from).collect(), syn::parse_file(text).unwrap().items)
    };
    let source = Source(files.map(parse).into());
    let used = dependencies(&source);
    assert_eq!(upward_imports(&used, &[("top", 1), ("low", 2)].into()), ["low::a::inner uses top"]);
    assert_eq!(circles(&source, &used), ["low::a → low::helper → low::a"]);
}
