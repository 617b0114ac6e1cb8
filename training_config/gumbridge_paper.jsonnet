// Kobayashi, Hou & Ng (2022) on open data, cut down for a CPU: GUMBridge with given mentions,
// pre-trained on LitBank. Needs `make data`, and spaCy's en_core_web_sm for the rules.
local litbank = (import 'lib/environment.libsonnet').litbank;

(import 'lib/corpora.libsonnet').gumbridge + (import 'lib/paper.libsonnet') + {
  bridgingLabels:: ['bridging', 'comparative'],
  ruleSet:: 'bashi',
  undersampling:: { first_mention: 0.1, later_mention: 0.1 },
  // The paper picks the loss on dev. Here, as on ARRAU, the likelihood wins.
  model+: { loss+: { kind: 'likelihood', undersampling: $.undersampling } },
  documentsPerEpoch:: 197,
  epochs:: 8,
  scale:: {
    network: {
      encoder: {
        name: 'sentence-transformers/all-MiniLM-L6-v2',
        layers: [-4, -3, -2, -1],
        window: 200,
        left_context: 40,
        right_context: 14,
      },
      context: {
        normalize_layers: true,
        scope: 'document',
        lstm_size: 64,
        lstm_layers: 1,
        input_dropout: 0.2,
        dropout: 0.2,
      },
      spans: { size: 64 },
      pairs: { candidates: 50, hidden_size: 64, dropout: 0.1 },
    },
    pretrainingEpochs: 8,
  },
  trainerFor(epochs, documents):: super.trainerFor(epochs, documents) {
    optimizer+: { lr: 3e-3 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 50 },
  },
  coreferenceData:: {
    path: litbank,
    documents: 100,
    corpora: { LITBANK_DIR: litbank },
    notices: [],
    reader: { type: 'ontonotes' },
  },
}
