//! Imports go downward only, as `docs/architecture.md` lists the layers.

use std::collections::BTreeMap;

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

#[test]
fn imports_go_downward_and_only_storage_knows_rocksdb() {
    let (source, depths) = (Source::read(), depths());
    let depth = |module: &str| *depths.get(module).unwrap_or_else(|| panic!("docs/architecture.md lacks `{module}`"));
    for (module, items) in source.0.iter().filter(|(module, _)| !module.is_empty()) {
        let (mut paths, label, own) = (Paths::default(), module.join("::"), depth(&module[0]));
        items.iter().for_each(|item| paths.visit_item(item));
        for path in paths.0 {
            assert!(path[0] != "rocksdb" || module[0] == "storage", "{label} uses RocksDB");
            if let [root, name, ..] = &path[..]
                && root == "crate"
            {
                // What `lib.rs` exports counts where it is defined.
                let is_module = path.len() > 2 && source.0.contains_key(&path[1..2]);
                let target = source
                    .resolve(&[], &path[1..2])
                    .filter(|_| !is_module)
                    .map_or(name.clone(), |item| item[0].clone());
                assert!(depth(&target) >= own, "{label} uses {}, from a layer above it", path.join("::"));
            }
        }
    }
}
