//! Writing a patch: choosing the cheapest recipe for each section of a snapshot, given an older one.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use super::pack::Contents;
use super::recipe::{Recipe, Recipes};
use crate::storage::container::{Base, Digest, Digests, Manifest, RECIPES, Records, SectionName, SnapshotWriter};
use crate::storage::table::Refolding;
use crate::storage::{Db, Generation, Run, encode};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// The digest of a section's records, and their size.
#[derive(Clone, Copy)]
struct Measure {
    digest: u128,
    bytes: usize,
}

fn measure(records: &Records, monitor: &Monitor) -> Result<Measure> {
    let (mut digest, mut bytes) = (Digest::default(), 0);
    records(&mut |key, value| {
        digest.add(key, value);
        bytes += key.len() + value.len();
        monitor.check()
    })?;
    Ok(Measure { digest: digest.finish(), bytes })
}

/// The first run of a table that the old snapshot lacks, and the old runs that the table no longer has. Folding merges
/// a table's newest runs, so those have all gone into that one.
struct Replacement {
    old_runs: Vec<Run>,
    is_oldest: bool,
}

struct Comparison<'a> {
    old: &'a Db,
    /// The old snapshot's runs by their digests. Ids prove nothing, since another store gives out the same ones.
    old_runs: HashMap<u128, u64>,
    /// By the id of the new run.
    replacements: HashMap<u64, Replacement>,
    monitor: &'a Monitor,
}

impl<'a> Comparison<'a> {
    fn new(old: &'a Db, new: &Contents, measures: &[Measure], monitor: &'a Monitor) -> Result<Self> {
        let (old_models, snapshot) = (old.generations()?, old.snapshot()?);
        let mut old_digests = HashMap::new();
        for run in old_models.values().flat_map(Generation::runs) {
            old_digests.extend(snapshot.section(SectionName::Run(run.id))?.map(|section| (run.id, section.digest)));
        }
        let digests: HashMap<_, _> =
            new.sections.iter().zip(measures).map(|((name, _), measure)| (name.key(), measure.digest)).collect();
        let is_same =
            |(new, old): &(&Run, &Run)| digests.get(&SectionName::Run(new.id).key()) == old_digests.get(&old.id);
        let mut replacements = HashMap::new();
        for (name, generation) in new.models {
            for (table, runs) in &generation.tables {
                let Some(old_runs) = old_models.get(name).and_then(|old| old.tables.get(table)) else { continue };
                let shared = runs.iter().zip(old_runs).take_while(is_same).count();
                if let (Some(run), true) = (runs.get(shared), shared < old_runs.len()) {
                    let old_runs = old_runs[shared..].to_vec();
                    replacements.insert(run.id, Replacement { old_runs, is_oldest: shared == 0 });
                }
            }
        }
        // The lowest id of equal runs wins, so that the patch does not depend on the order of a hash table.
        let mut old_runs = Vec::from_iter(old_digests.into_iter().map(|(id, digest)| (digest, id)));
        old_runs.sort_unstable_by(|a, b| b.cmp(a));
        Ok(Self { old, old_runs: old_runs.into_iter().collect(), replacements, monitor })
    }

    fn recipe(&self, name: SectionName, records: &Records, whole: Measure) -> Result<Recipe> {
        let SectionName::Run(id) = name else {
            return Ok(match self.old.snapshot()?.section(name)? {
                Some(section) if section.digest == whole.digest => Recipe::Same(name),
                Some(_) => Recipe::Records(name),
                None => Recipe::Whole,
            });
        };
        if let Some(&same) = self.old_runs.get(&whole.digest) {
            return Ok(Recipe::Same(SectionName::Run(same)));
        }
        let Some(Replacement { old_runs, is_oldest }) = self.replacements.get(&id) else { return Ok(Recipe::Whole) };
        for refolding in Refolding::candidates(old_runs, *is_oldest, records) {
            if self.saves_by_refolding(&refolding, records, whole)? {
                return Ok(Recipe::Entries(refolding));
            }
        }
        // Rows of vectors and the pages of an index are no tables, but some of their records may be unchanged.
        let by_records = Recipe::Records(SectionName::Run(old_runs[0].id));
        let changes = measure(&|sink| by_records.changes(self.old, records, sink), self.monitor)?;
        Ok(if changes.bytes < whole.bytes { by_records } else { Recipe::Whole })
    }

    /// Whether folding anew gives these very pages, from changes that are smaller than they are.
    fn saves_by_refolding(&self, refolding: &Refolding, records: &Records, whole: Measure) -> Result<bool> {
        let (mut refolded, mut bytes) = (Digest::default(), 0);
        let outcome = refolding.subtract(
            self.old,
            records,
            &mut |key, value| {
                bytes += key.len() + value.len();
                Ok(())
            },
            &mut |key, value| {
                refolded.add(key, value);
                self.monitor.check()
            },
        );
        self.monitor.check()?;
        // Any other failure means pages of another coding. Real damage stops whatever reads them next.
        Ok(outcome.is_ok() && refolded.finish() == whole.digest && bytes < whole.bytes)
    }
}

impl Contents<'_> {
    /// Writes what the snapshot `old` lacks of this one. Errors call the file `path`.
    pub fn write_patch(
        &self,
        old: &Db,
        file: &File,
        path: &Path,
        compresses: bool,
        monitor: &Monitor,
    ) -> Result<Manifest> {
        let total = Some(self.sections.len() as u64);
        let measures =
            self.sections.iter().map(|(_, records)| measure(records, monitor)).collect::<Result<Vec<_>>>()?;
        let comparison = Comparison::new(old, self, &measures, monitor)?;
        let (mut writer, mut digests) = (SnapshotWriter::new(file, path, monitor)?, Digests::default());
        let mut recipes = Recipes { compresses, sections: Vec::new() };
        for (done, ((name, records), whole)) in (0..).zip(self.sections.iter().zip(measures)) {
            monitor.progress("comparing tables", done, total, "")?;
            let recipe = comparison.recipe(*name, records, whole)?;
            if !matches!(recipe, Recipe::Same(_)) {
                writer.add(*name, true, &|sink| recipe.changes(old, records, sink))?;
            }
            digests.insert(*name, whole.digest);
            recipes.sections.push((*name, recipe));
        }
        writer.directory.insert(RECIPES.into(), encode(&recipes)?);
        let name = old.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let base = Some(Base { id: old.snapshot()?.manifest()?.id, name });
        let manifest = Manifest { base, ..self.manifest(digests.id()) };
        writer.finish(&manifest).map(|()| manifest)
    }
}
