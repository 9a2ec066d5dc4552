//! The classifiers of coreference and discourse senses, and a model's features for such classifiers.

use std::path::Path;

use super::{Model, Store};
use crate::english::InputOptions;
use crate::english::resolver::Resolver;
use crate::models::lifecycle::ModelInfo;
use crate::support::error::Result;
use crate::tasks::coref::{self, CorefFeatures, ResolverOptions};
use crate::tasks::features::FeatureOptions;
use crate::tasks::senses::{self, DiscourseFeatures, SenseClassifier, SenseOptions, SenseTraining};

impl Store {
    /// Trains a coreference resolver on the documents at `paths`, which must be annotated with coreference. It replaces
    /// any resolver of that name.
    pub fn train_resolver(
        &self,
        name: &str,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &ResolverOptions,
    ) -> Result<ModelInfo> {
        coref::train_resolver(self, name, paths, input, options)
    }

    /// Opens a stored resolver, and the newest generation of the `ec` model that it takes features from, if any.
    pub fn resolver(&self, name: &str) -> Result<Resolver> {
        coref::open_resolver(self, name)
    }

    /// Trains the classifiers of explicit and implicit discourse senses on the annotated relations at `paths`. They
    /// replace any of that name.
    pub fn train_senses(
        &self,
        name: &str,
        paths: &[impl AsRef<Path>],
        options: &SenseOptions,
    ) -> Result<(ModelInfo, SenseTraining)> {
        senses::train_senses(self, name, paths, options)
    }

    /// Opens stored sense classifiers, and the newest generation of each model that they take features from.
    pub fn sense_classifier(&self, name: &str) -> Result<SenseClassifier> {
        senses::open_classifier(self, name)
    }
}

impl Model {
    /// Features for a coreference resolver of your own. For pairs of mentions in the documents at `paths`, it hands
    /// `each` how likely the later mention's event is to follow the earlier one's. The model must be of the `ec` view.
    ///
    /// ```no_run
    /// # fn main() -> semlm::Result<()> {
    /// let model = semlm::Store::open("news.store")?.model("ec3")?;
    /// model.coref_features(&["story.conllu"], &Default::default(), &Default::default(), |pair| {
    ///     println!("{} … {}: {}", pair.antecedent.text, pair.anaphor.text, pair.powers.probability);
    ///     Ok(())
    /// })
    /// # }
    /// ```
    pub fn coref_features(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &FeatureOptions,
        each: impl FnMut(CorefFeatures) -> Result<()>,
    ) -> Result<()> {
        coref::list_features(&self.open, paths, input, options, each)
    }

    /// Features for a classifier of discourse senses of your own. At each connective of the documents at `paths`, and
    /// between each two sentences, it hands `each` how likely connectives are there. The model must be of the `fc`
    /// view.
    pub fn discourse_features(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &FeatureOptions,
        each: impl FnMut(DiscourseFeatures) -> Result<()>,
    ) -> Result<()> {
        senses::list_features(&self.open, paths, input, options, each)
    }
}
