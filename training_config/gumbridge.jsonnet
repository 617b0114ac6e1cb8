// Kobayashi, Hou & Ng (2022) with a mention detector, trained on GUMBridge.
// It departs from the paper where dev scores say so; `docs/kobayashi-hou-ng.md` lists how.
local corpus = (import 'lib/environment.libsonnet').gumbridge;

{
  type: 'checked',
  corpora: { GUMBRIDGE_DIR: corpus },
  dataset_reader: { type: 'gumbridge' },
  train_data_path: corpus + '/train',
  validation_data_path: corpus + '/dev',
  datasets_for_vocab_creation: ['train'],
  model: {
    type: 'constrained_mtl',
    encoder: {
      name: 'FacebookAI/roberta-base',
      layers: [4, 6, 8, 10],
      window: 320,
      left_context: 64,
      right_context: 16,
    },
    context: {
      normalize_layers: true,
      residual: true,
      scope: 'document',
      lstm_size: 128,
      lstm_layers: 1,
      input_dropout: 0.3,
      dropout: 0.3,
    },
    spans: { size: 128, dropout: 0.3 },
    pairs: { candidates: 100, hidden_size: 128, dropout: 0.2, surface_features: true },
    status: {
      bridging_labels: ['bridging', 'comparative'],
      sees_antecedents: true,
      informs_bridging: true,
    },
    mention_detector: { max_width: 40, threshold: 0.5 },
    constraints: null,
    loss: {
      kind: 'likelihood',
      weights: { antecedent: 1 },
      status_costs: { bridging: 1 },
    },
    decoding: { method: 'entity', threshold: 0.3 },
  },
  data_loader: { batch_size: 1, shuffle: true },
  validation_data_loader: { batch_size: 1, shuffle: false },
  trainer: {
    num_epochs: 12,
    optimizer: { type: 'adamw', lr: 1.5e-3, weight_decay: 0.01 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 100 },
    grad_norm: 5.0,
    moving_average: { decay: 0.995 },
    validation_metric: ['+resolution_f1', '+end_to_end_resolution_f1', '+end_to_end_conll'],
    run_confidence_checks: false,
  },
}
