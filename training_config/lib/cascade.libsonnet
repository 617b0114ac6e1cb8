// What the shipped models share. `docs/models.md` describes the network and its training.
local corpus = (import 'environment.libsonnet').gumbridge;

{
  reader:: { type: 'gumbridge' },
  // The genres whose texts forbid commercial use.
  nonCommercial:: ['essay', 'fiction', 'letter', 'podcast', 'whow'],

  type: 'checked',
  corpora: { GUMBRIDGE_DIR: corpus },
  dataset_reader: self.reader { scenes: 1000 },
  validation_dataset_reader: { type: 'gumbridge' },
  train_data_path: corpus + '/train',
  model: { type: 'cascade', members: 3, decoding: { cues: true, topic: true } },
  // A long document is a batch of its own, and short texts share one.
  data_loader: { batch_sampler: { type: 'max_tokens_sampler', max_tokens: 900, sorting_keys: ['documents'] } },
  trainer: {
    num_epochs: 8,
    optimizer: { type: 'fused_adamw', lr: 1.5e-3, weight_decay: 0.01 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 60 },
    grad_norm: 5.0,
    run_confidence_checks: false,
  },
}
