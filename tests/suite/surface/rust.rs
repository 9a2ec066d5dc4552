//! The Rust API: each item that `lib.rs` exports, with its public fields, methods and traits.

use std::collections::BTreeMap;

use itertools::Itertools;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Fields, ImplItem, Item, Type, Visibility};

use super::assert_recorded;
use super::source::{ItemPath, Source, has, imports, name_of, names};

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Leaves what a caller can rely on: no bodies, values, comments or private fields.
struct Outline;

impl VisitMut for Outline {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        let is_promised = |name: &str| ["derive", "non_exhaustive", "default", "cfg"].contains(&name);
        // `store` holds in every build of this package.
        let is_constant = |attribute: &Attribute| has(std::slice::from_ref(attribute), "cfg", "store");
        attributes.retain(|attribute| is_promised(&names(attribute.path())[0]) && !is_constant(attribute));
    }

    fn visit_item_struct_mut(&mut self, item: &mut syn::ItemStruct) {
        item.fields = match std::mem::replace(&mut item.fields, Fields::Unit) {
            Fields::Named(mut fields) => {
                fields.named = fields.named.into_iter().filter(|field| is_public(&field.vis)).collect();
                Fields::Named(fields)
            }
            fields if fields.iter().any(|field| is_public(&field.vis)) => fields,
            _ => Fields::Named(syn::parse_quote!({})),
        };
        visit_mut::visit_item_struct_mut(self, item);
    }

    fn visit_block_mut(&mut self, body: &mut syn::Block) {
        body.stmts.clear();
    }

    fn visit_expr_array_mut(&mut self, values: &mut syn::ExprArray) {
        values.elems.clear();
    }

    fn visit_pat_ident_mut(&mut self, parameter: &mut syn::PatIdent) {
        parameter.mutability = None;
    }
}

fn outline(mut item: Item) -> String {
    Outline.visit_item_mut(&mut item);
    prettyplease::unparse(&syn::File { shebang: None, attrs: Vec::new(), items: vec![item] })
}

/// Each exported item's name, by the place where it is defined.
fn exports(source: &Source) -> BTreeMap<ItemPath, String> {
    let root = &source.0[&ItemPath::new()];
    let is_open = |item: &Item| matches!(item, Item::Mod(m) if is_public(&m.vis) && !has(&m.attrs, "doc", "hidden"));
    assert!(!root.iter().any(|item| is_open(item) || name_of(item).is_some()), "lib.rs may only export by `pub use`");
    let uses = root.iter().filter(|item| matches!(item, Item::Use(item) if is_public(&item.vis)));
    uses.flat_map(imports).map(|(name, path)| (source.resolve(&[], &path).expect(&name), name)).collect()
}

fn definition<'a>(source: &'a Source, path: &[String]) -> &'a Item {
    let (name, module) = path.split_last().unwrap();
    source.0[module].iter().find(|item| name_of(item).as_ref() == Some(name)).unwrap()
}

/// What an item of `module` adds to a type: that type's path, and an outline of each public member or trait.
fn additions(source: &Source, module: &[String], item: &Item) -> Option<(ItemPath, Vec<String>)> {
    match item {
        Item::Impl(block) if !has(&block.attrs, "doc", "hidden") => {
            let Type::Path(own) = &*block.self_ty else { return None };
            let with = |items| outline(syn::ItemImpl { items, ..block.clone() }.into());
            let outlines = match &block.trait_ {
                // The crate's own traits are private.
                Some((_, name, _)) if source.resolve(module, &names(name)).is_some() => return None,
                Some(_) => {
                    vec![with(
                        block.items.iter().filter(|member| matches!(member, ImplItem::Type(_))).cloned().collect(),
                    )]
                }
                None => {
                    let public = block.items.iter().filter(|member| match member {
                        ImplItem::Fn(method) => is_public(&method.vis),
                        ImplItem::Const(constant) => is_public(&constant.vis),
                        _ => true,
                    });
                    let inside = |text: String| text.lines().skip(1).filter(|&line| line != "}").join("\n") + "\n";
                    public.map(|member| inside(with(vec![member.clone()]))).collect()
                }
            };
            Some((source.resolve(module, &names(&own.path))?, outlines))
        }
        Item::Macro(call) if call.mac.path.is_ident("by_name") => {
            let name = call.mac.tokens.clone().into_iter().next()?.to_string();
            let traits =
                vec![format!("impl fmt::Display for {name} {{}}\n"), format!("impl FromStr for {name} {{}}\n")];
            Some((source.resolve(module, &[name])?, traits))
        }
        _ => None,
    }
}

#[test]
fn the_rust_api_is_as_recorded() {
    let source = Source::read();
    let items = source.0.iter().flat_map(|(module, items)| items.iter().map(move |item| (module, item)));
    let added = items.filter_map(|(module, item)| additions(&source, module, item)).into_group_map();
    let describe = |(path, name): (ItemPath, String)| {
        let members = added.get(&path).into_iter().flatten().flatten().sorted().join("");
        format!("==== {name}\n{}{members}", outline(definition(&source, &path).clone()))
    };
    assert_recorded("rust.txt", &exports(&source).into_iter().map(describe).sorted().join("\n"));
}

#[test]
fn structs_and_enums_can_grow() {
    let source = Source::read();
    for (path, name) in exports(&source) {
        let attributes = match definition(&source, &path) {
            Item::Struct(item) if item.fields.iter().all(|field| is_public(&field.vis)) => &item.attrs,
            Item::Enum(item) => &item.attrs,
            _ => continue,
        };
        let can_grow = attributes.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"));
        assert!(can_grow, "{name} needs #[non_exhaustive]");
    }
}

/// The compiler infers these from private fields, so no outline shows them.
const _: () = {
    use semlm::*;

    const fn is_shared<T: Send + Sync + 'static>() {}
    const fn is_handle<T: Send + Sync + Clone + std::fmt::Debug + 'static>() {}
    is_handle::<(Store, Model, Resolver, SenseClassifier, Monitor, Budget)>();
    is_shared::<Error>();
};
