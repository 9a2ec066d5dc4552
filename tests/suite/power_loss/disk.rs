//! A simulated disk that knows, for each file and folder, which of its changes have been synced.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fastrand::Rng;

use super::trace::Event;

/// The content of each file, and `None` for each folder, by its path below the disk's root.
pub type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

#[derive(Clone)]
enum Change {
    Write {
        offset: usize,
        bytes: Rc<[u8]>,
    },
    Truncate(usize),
    /// Names in a folder that get a node, or lose theirs, in one step.
    Entries(Vec<(OsString, Option<usize>)>),
}

#[derive(Clone, Default)]
struct Node {
    is_folder: bool,
    changes: Vec<Change>,
    /// How many of the changes are durable.
    synced: usize,
    /// A folder's names after all of its changes.
    entries: BTreeMap<OsString, usize>,
}

/// What becomes of the changes that were not synced.
pub enum Survival {
    Nothing,
    Everything,
    /// Each file and each folder keeps its own random number of them, oldest first, and an append may be cut short.
    Random(Rng),
}

#[derive(Clone)]
pub struct Disk {
    root: PathBuf,
    /// The first is the root.
    nodes: Vec<Node>,
    positions: HashMap<u64, usize>,
    /// For each thread that is syncing: the node, and how many changes it had when the sync began.
    syncs: HashMap<u64, (usize, usize)>,
}

pub fn read_tree(root: &Path) -> Tree {
    let entries = walkdir::WalkDir::new(root).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
    let content = |path: &Path| path.is_file().then(|| std::fs::read(path).unwrap());
    entries.map(|path| (path.strip_prefix(root).unwrap().into(), content(&path))).collect()
}

pub fn write_tree(tree: &Tree, root: &Path) {
    std::fs::create_dir(root).unwrap();
    for (path, content) in tree {
        let path = root.join(path);
        content.as_ref().map_or_else(|| std::fs::create_dir(&path), |bytes| std::fs::write(&path, bytes)).unwrap();
    }
}

impl Disk {
    /// A disk on which all that is now below `root` is durable.
    pub fn new(root: &Path) -> Self {
        let nodes = vec![Node { is_folder: true, ..Node::default() }];
        let mut disk = Self { root: root.into(), nodes, positions: HashMap::new(), syncs: HashMap::new() };
        for (path, content) in read_tree(root) {
            let node = disk.create(&root.join(path), content.is_none()).unwrap();
            disk.nodes[node].changes.extend(content.map(|bytes| Change::Write { offset: 0, bytes: bytes.into() }));
        }
        disk.nodes.iter_mut().for_each(|node| node.synced = node.changes.len());
        disk
    }

    fn find(&self, path: &Path) -> Option<usize> {
        let mut names = path.strip_prefix(&self.root).ok()?.iter();
        names.try_fold(0, |folder, name| self.nodes[folder].entries.get(name).copied())
    }

    fn create(&mut self, path: &Path, is_folder: bool) -> Option<usize> {
        let node = self.nodes.len();
        self.name(&[(path, Some(node))])?;
        self.nodes.push(Node { is_folder, ..Node::default() });
        Some(node)
    }

    /// Changes where these paths lead, atomically within each folder.
    fn name(&mut self, names: &[(&Path, Option<usize>)]) -> Option<()> {
        let mut by_folder = BTreeMap::<usize, Vec<_>>::new();
        for &(path, node) in names {
            by_folder.entry(self.find(path.parent()?)?).or_default().push((path.file_name()?.to_owned(), node));
        }
        for (folder, names) in by_folder {
            rename(&mut self.nodes[folder].entries, &names);
            self.nodes[folder].changes.push(Change::Entries(names));
        }
        Some(())
    }

    fn change(&mut self, path: &Path, change: Change) -> Option<()> {
        let node = self.find(path)?;
        self.nodes[node].changes.push(change);
        Some(())
    }

    /// Returns `None` if the event changes nothing on this disk.
    pub fn apply(&mut self, event: &Event) -> Option<()> {
        match event {
            Event::Open { path, descriptor, creates, truncates } => {
                self.positions.insert(*descriptor, 0);
                match self.find(path) {
                    None if *creates => self.create(path, false).map(drop),
                    Some(_) if *truncates => self.change(path, Change::Truncate(0)),
                    _ => None,
                }
            }
            Event::Seek { descriptor, offset } => self.positions.insert(*descriptor, *offset).and(None),
            Event::Write { path, descriptor, offset, bytes } => {
                let position = self.positions.entry(*descriptor).or_default();
                let offset = offset.unwrap_or_else(|| std::mem::replace(position, *position + bytes.len()));
                self.change(path, Change::Write { offset, bytes: bytes[..].into() })
            }
            Event::Truncate { path, length } => self.change(path, Change::Truncate(*length)),
            Event::SyncBegin { thread, path } => {
                let node = self.find(path)?;
                self.syncs.insert(*thread, (node, self.nodes[node].changes.len())).and(None)
            }
            Event::SyncEnd { thread } => {
                let (node, changes) = self.syncs.remove(thread)?;
                let synced = &mut self.nodes[node].synced;
                (changes > *synced).then(|| *synced = changes)
            }
            Event::MakeFolder(path) => self.create(path, true).map(drop),
            Event::Remove(path) => self.name(&[(path, None)]),
            Event::Rename { from, to, exchanges } => {
                self.name(&[(from, self.find(to).filter(|_| *exchanges)), (to, Some(self.find(from)?))])
            }
            Event::Link { from, to } => self.name(&[(to, Some(self.find(from)?))]),
            Event::Print { .. } => None,
        }
    }

    /// What a power loss now would leave of the entries of the root that are `wanted`.
    pub fn after_loss(&self, survival: &mut Survival, wanted: impl Fn(&Path) -> bool) -> Tree {
        let (mut tree, mut pending) = (Tree::new(), vec![(PathBuf::new(), &self.nodes[0])]);
        while let Some((path, node)) = pending.pop() {
            let kept = match survival {
                Survival::Nothing => node.synced,
                Survival::Everything => node.changes.len(),
                Survival::Random(rng) => rng.usize(node.synced..=node.changes.len()),
            };
            let (mut content, mut entries) = (Vec::new(), BTreeMap::new());
            for change in &node.changes[..kept] {
                match change {
                    Change::Write { offset, bytes } => {
                        content.resize(content.len().max(offset + bytes.len()), 0);
                        content[*offset..][..bytes.len()].copy_from_slice(bytes);
                    }
                    Change::Truncate(length) => content.resize(*length, 0),
                    Change::Entries(names) => rename(&mut entries, names),
                }
            }
            if let (Survival::Random(rng), Some(Change::Write { offset, bytes })) =
                (&mut *survival, node.changes.get(kept))
                && *offset == content.len()
            {
                content.extend(&bytes[..rng.usize(..=bytes.len())]);
            }
            let is_root = path.as_os_str().is_empty();
            let children = entries.into_iter().map(|(name, node)| (path.join(name), &self.nodes[node]));
            pending.extend(children.filter(|(child, _)| !is_root || wanted(child)));
            if !is_root {
                tree.insert(path, (!node.is_folder).then_some(content));
            }
        }
        tree
    }
}

fn rename(entries: &mut BTreeMap<OsString, usize>, names: &[(OsString, Option<usize>)]) {
    for (name, node) in names {
        match *node {
            Some(node) => entries.insert(name.clone(), node),
            None => entries.remove(name),
        };
    }
}
