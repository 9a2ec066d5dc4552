//! The store as a server sees it: kept open, followed as it is written, and with all its models under one budget.

use std::sync::{Arc, Mutex, Weak};

use itertools::Itertools;

use crate::api::{Evidence, Model, Store, StoreInfo};
use crate::english::Annotator;
use crate::models::StoreAccess;
use crate::models::family::{ModelKind, require_generation};
use crate::models::lifecycle::ModelInfo;
use crate::storage::{Db, Scope};
use crate::support::budget::{Budget, MIB, locked};
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::view::StyledView;

/// Each open model holds its own frame map, beside its share of the budget.
const BYTES_PER_OPEN_MODEL: usize = 16 * MIB;
const BYTES_PER_QUERY: usize = 8 * MIB;

/// Follows a store as it is written. It holds at most two [`OpenState`]s: the newest, and one that queries are finishing
/// with. Each takes a third of the budget, and the queries the rest.
pub(crate) struct LiveStore {
    store: Store,
    newest: Mutex<Arc<OpenState>>,
    previous: Mutex<Weak<OpenState>>,
    annotator: Annotator,
}

/// One published state of a store. Its models open when they are first asked for.
pub(crate) struct OpenState {
    store: Store,
    stamp: Option<u64>,
    db: Db,
    info: StoreInfo,
    model_budget: Budget,
    most_open: usize,
    /// The most recently used last.
    open: Mutex<Vec<Model>>,
    /// It opens when it is first searched, so damage to the corpus does not keep the models from answering.
    evidence: Mutex<Option<Evidence>>,
}

impl LiveStore {
    /// It keeps within `budget`, and a stop of the store's monitor does not interrupt its queries.
    pub fn new(store: &Store, budget: Budget) -> Result<Self> {
        let budget = budget.with_threads(budget.threads().min(budget.memory() / BYTES_PER_QUERY));
        let monitor = store.monitor().unstoppable();
        let store = store.clone().with_budget(shares::SERVER_STATE.budget_from(budget)).with_monitor(monitor);
        let (state, annotator) = (OpenState::open(&store)?, Annotator::new(budget, store.monitor(), store.parser()));
        Ok(Self { store, newest: Mutex::new(state.into()), previous: Mutex::default(), annotator })
    }

    /// How many queries the budget has room for. Each runs on one thread.
    pub fn queries_at_once(&self) -> usize {
        self.store.query_budget().threads()
    }

    pub fn newest(&self) -> Arc<OpenState> {
        locked(&self.newest).clone()
    }

    /// Moves to what was last published, unless a query still holds the state before the newest. If nothing has
    /// changed it only looks at two files.
    pub fn refresh(&self) -> Result<()> {
        let (mut previous, old) = (locked(&self.previous), self.newest());
        if previous.strong_count() > 0 || self.store.published_stamp() == old.stamp {
            return Ok(());
        }
        let new = OpenState::open(&self.store)?;
        let in_use = locked(&old.open).clone();
        for model in in_use {
            // This only saves the next query time. If the model fails to open, that query is told.
            let _ = new.model(&model.info().name);
        }
        *previous = Arc::downgrade(&old);
        *locked(&self.newest) = new.into();
        Ok(())
    }

    /// Tells one state of the store from the next.
    pub fn stamp(&self) -> Option<u64> {
        self.newest().stamp
    }

    /// Whether this is a snapshot that has changed since it had this stamp.
    pub fn is_replaced_snapshot(&self, stamp: Option<u64>) -> bool {
        self.store.path().is_file() && self.store.published_stamp() != stamp
    }

    /// Reads English for every model.
    pub fn annotator(&self) -> &Annotator {
        &self.annotator
    }
}

impl OpenState {
    fn open(store: &Store) -> Result<Self> {
        // Taken first, so that whatever is published meanwhile counts as a change.
        let stamp = store.published_stamp();
        let (db, budget) = (store.reader(Scope::Models)?, store.query_budget());
        let info = StoreInfo::of(store, &db)?;
        let generations = info.models.values().map(|model| 1 + model.kept.len()).sum();
        let most_open = (budget.memory() / BYTES_PER_OPEN_MODEL).max(2).min(generations);
        // A model keeps a quarter of its budget, and a query may take half.
        let model_budget = budget.with_memory(budget.memory() / most_open.max(budget.threads())).with_threads(1);
        Ok(Self {
            store: store.clone(),
            stamp,
            db,
            info,
            model_budget,
            most_open,
            open: Mutex::default(),
            evidence: Mutex::default(),
        })
    }

    pub fn info(&self) -> &StoreInfo {
        &self.info
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// The view of a language model, without opening it.
    pub fn view(&self, name: &str) -> Result<StyledView> {
        let view = |model: &ModelInfo| {
            let view = model.view.filter(|_| model.kind != ModelKind::Index)?;
            Some(view.styled(model.units.unwrap_or_default()))
        };
        let kept = match self.db.model_and_number(name)?.1 {
            Some(_) => Some(ModelInfo::new(name, &require_generation(&self.db, name)?, &self.db.corpus()?)?),
            None => None,
        };
        kept.as_ref().or(self.info.models.get(name)).and_then(view).ok_or_else(|| {
            let names = self.info.models.values().filter_map(|model| view(model).and(Some(&model.name))).join(", ");
            let way_out = if names.is_empty() { "`semlm train` creates one".into() } else { format!("use {names}") };
            Error::NotFound(format!("no language model is called {name:?}; {way_out}"))
        })
    }

    pub fn evidence(&self) -> Result<Evidence> {
        match &mut *locked(&self.evidence) {
            Some(evidence) => Ok(evidence.clone()),
            none => Ok(none.insert(self.store.clone().with_budget(self.model_budget).evidence()?).clone()),
        }
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        self.view(name)?;
        let mut open = locked(&self.open);
        let model = match open.iter().position(|model| model.info().name == name) {
            Some(place) => open.remove(place),
            None => self.store.model_in(&self.db, name, self.model_budget)?,
        };
        open.push(model.clone());
        if open.len() > self.most_open {
            open.remove(0);
        }
        Ok(model)
    }
}
