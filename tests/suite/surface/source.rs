//! The library's source, parsed, with enough of name resolution to tell which item a path means.

use std::collections::BTreeMap;
use std::path::Path;

use syn::{Attribute, Item, UseTree};
use walkdir::WalkDir;

/// The names that lead from the crate's root to a module or an item.
pub type ItemPath = Vec<String>;

/// The items of each file, by its module, without those that only tests have.
pub struct Source(pub BTreeMap<ItemPath, Vec<Item>>);

impl Source {
    pub fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut modules = BTreeMap::new();
        for path in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
            let Some(name) = path.strip_prefix(&root).unwrap().to_str().unwrap().strip_suffix(".rs") else { continue };
            let module: ItemPath =
                name.split('/').filter(|&part| part != "mod" && part != "lib").map(String::from).collect();
            if name != "main" && !module.iter().any(|part| part == "tests" || part == "test_trees") {
                let mut items = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap().items;
                items.retain(|item| !matches!(item, Item::Mod(module) if has(&module.attrs, "cfg", "test")));
                modules.insert(module, items);
            }
        }
        Self(modules)
    }

    /// Where the item is defined that `path` means in `module`. `None` if it is not one of the crate's.
    pub fn resolve(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        let [name, rest @ ..] = path else { return Some(module.into()) };
        let items = self.0.get(module)?;
        let own = [module, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.resolve(&[], rest),
            "self" => self.resolve(module, rest),
            "super" => self.resolve(&module[..module.len() - 1], rest),
            _ if !rest.is_empty() && self.0.contains_key(&own) => self.resolve(&own, rest),
            _ if items.iter().any(|item| ident_of(item).is_some_and(|ident| ident == name)) => Some(own),
            _ => {
                let (_, target) = items
                    .iter()
                    .filter(|item| brings_in(item, name))
                    .flat_map(imports)
                    .find(|(local, _)| local == name)?;
                // `use ndarray_npy::ndarray_npy` would lead to itself.
                (target[0] != *name).then(|| self.resolve(module, &[&target, rest].concat()))?
            }
        }
    }
}

/// Whether there is an attribute such as `#[cfg(test)]`.
pub fn has(attributes: &[Attribute], name: &str, content: &str) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident(name) && list.tokens.to_string() == content)
}

pub fn name_of(item: &Item) -> Option<String> {
    ident_of(item).map(syn::Ident::to_string)
}

fn ident_of(item: &Item) -> Option<&syn::Ident> {
    Some(match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    })
}

pub fn names(path: &syn::Path) -> ItemPath {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// Whether this is a `use` that brings in `name`. It is much cheaper than [`imports`], which builds every path.
fn brings_in(item: &Item, name: &str) -> bool {
    fn ends_in(tree: &UseTree, name: &str) -> bool {
        match tree {
            UseTree::Path(step) => ends_in(&step.tree, name),
            UseTree::Name(last) => last.ident == name,
            UseTree::Rename(last) => last.rename == name,
            UseTree::Glob(_) => false,
            UseTree::Group(group) => group.items.iter().any(|tree| ends_in(tree, name)),
        }
    }
    matches!(item, Item::Use(item) if ends_in(&item.tree, name))
}

/// Each name that a `use` brings in, with its path.
pub fn imports(item: &Item) -> Vec<(String, ItemPath)> {
    fn walk(tree: &UseTree, before: &[String]) -> Vec<(String, ItemPath)> {
        let with = |name: &syn::Ident| [before, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(step) => walk(&step.tree, &with(&step.ident)),
            UseTree::Name(last) => vec![(last.ident.to_string(), with(&last.ident))],
            UseTree::Rename(last) => vec![(last.rename.to_string(), with(&last.ident))],
            UseTree::Glob(_) => vec![("*".into(), before.into())],
            UseTree::Group(group) => group.items.iter().flat_map(|tree| walk(tree, before)).collect(),
        }
    }
    if let Item::Use(item) = item { walk(&item.tree, &[]) } else { Vec::new() }
}
