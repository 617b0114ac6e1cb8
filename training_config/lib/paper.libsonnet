// The full model of Kobayashi, Hou & Ng (2022): coreference pre-training, then fine-tuning.
// Add it to a corpus of `corpora.libsonnet`, and set the hidden fields marked `error`.
local corpora = import 'corpora.libsonnet';
local environment = import 'environment.libsonnet';

local paperScale = {
  network: {
    encoder: {
      name: 'google-bert/bert-large-cased',
      layers: [-4, -3, -2, -1],
      window: 254,
      left_context: 128,
      right_context: 128,
    },
    context: { lstm_size: 200, lstm_layers: 3, input_dropout: 0.5, dropout: 0.4 },
    spans: { size: null },
    pairs: { candidates: 150, hidden_size: 150, dropout: 0.2 },
  },
  pretrainingEpochs: 15,
};

// The paper's depth and dropout learn nothing from eight tiny documents.
local fixtureScale = {
  network: paperScale.network {
    encoder+: { name: 'sentence-transformers/all-MiniLM-L6-v2' },
    context: { normalize_layers: true, residual: true, lstm_size: 32, lstm_layers: 1, input_dropout: 0.1, dropout: 0.1 },
    pairs+: { hidden_size: 32, dropout: 0.1 },
  },
  pretrainingEpochs: 3,
};

{
  local config = self,

  bridgingLabels:: ['bridging'],
  ruleSet:: error 'the corpus config must set ruleSet',
  // Chances of staying in the loss: { first_mention, later_mention }.
  undersampling:: error 'the corpus config must set undersampling',
  documentsPerEpoch:: error 'the corpus config must set documentsPerEpoch',
  epochs:: 150,
  scale:: if self.usesFixtures then fixtureScale else paperScale,

  // Adam's rate falls by 0.1% every 100 steps; AllenNLP applies that once an epoch.
  trainerFor(epochs, documents):: {
    num_epochs: epochs,
    optimizer: { type: 'adam', lr: if config.usesFixtures then 3e-3 else 1e-3 },
    learning_rate_scheduler: { type: 'step', step_size: 1, gamma: std.pow(0.999, documents / 100) },
    grad_norm: 5.0,
    run_confidence_checks: false,
  },

  // What pre-training reads: OntoNotes without any document that this corpus is scored on.
  heldOutCorpora:: [],
  coreferenceData:: {
    local bashi = if config.usesFixtures then corpora.fixtureRoot + '/bashi' else environment.get('BASHI_DIR'),
    path: if config.usesFixtures then corpora.fixtureRoot + '/ontonotes' else config.corpora.ONTONOTES_DIR,
    documents: 2802,
    corpora: if bashi == null then {} else { BASHI_DIR: bashi },
    notices: if bashi != null then [] else [
      "WARNING: BASHI_DIR is not set, so BASHI's documents were not excluded from pre-training.",
    ],
    reader: {
      type: 'ontonotes',
      split: 'train',
      exclude_isnotes: true,
      exclude_corpora: std.prune([bashi]) + config.heldOutCorpora,
    },
  },

  // Stage one (section 3.5): coreference alone, with the likelihood loss. A whole config.
  pretraining:: {
    dataset_reader: config.coreferenceData.reader,
    train_data_path: config.coreferenceData.path,
    model: config.scale.network {
      type: 'constrained_mtl',
      status: null,
      constraints: null,
      loss: { kind: 'likelihood' },
    },
    data_loader: config.data_loader,
    trainer: config.trainerFor(config.scale.pretrainingEpochs, config.coreferenceData.documents) {
      // A `trainable` encoder learns in both stages, at its own rate.
      local own = config.trainer.optimizer,
      optimizer+: if 'parameter_groups' in own then { parameter_groups: own.parameter_groups } else {},
    },
  },
  pretrained:: true,

  // Stage two, with the values of Table 6 for ISNotes.
  model: self.scale.network {
    type: 'constrained_mtl',
    coreference: true,
    status: { bridging_labels: config.bridgingLabels, hidden_size: config.scale.network.pairs.hidden_size },
    rules: { rule_set: config.ruleSet, use: 'feature' },
    constraints: { p1: 0.5, p2: 0.05, p3: 0.5, p4: 0.05, p5: 1.0, hard: false },
    loss: {
      // Not in the paper, whose 'max_margin' gives all of an anaphor's candidates the same score.
      kind: 'margin_likelihood',
      undersampling: null,
      weights: { bridging: 1.0, coreference: 1.0, status: 1.0, rule: 0.5 },
      bridging_costs: { false_link: 0.1, false_new: 5.0, wrong_link: 5.0 },
      coreference_costs: { false_link: 1.0, false_new: 1.0, wrong_link: 1.0 },
      status_costs: { bridging: 10.0, other: 1.0 },
    },
    decoding: { method: 'argmax' },
    initializer: if !config.pretrained then null else {
      local archive = environment.get('BRIDGING_PRETRAINED'),
      regexes: [[
        '^network[.](tuned|mix|lstm|spans|pairs[.]shared|pairs[.]coreference)[.]',
        if archive == null
        then { type: 'pretraining', config: config.pretraining }
        else { type: 'pretraining', archive: archive },
      ]],
    },
  },
  data_loader: { batch_size: 1, shuffle: true },
  validation_data_loader: { batch_size: 1, shuffle: false },
  trainer: self.trainerFor(if self.usesFixtures then 20 else self.epochs, self.documentsPerEpoch) {
    validation_metric: '+resolution_f1',
    patience: 30,
  },
  notices+: if self.pretrained then self.coreferenceData.notices else [],
  corpora+: if self.pretrained then self.coreferenceData.corpora else {},
}
