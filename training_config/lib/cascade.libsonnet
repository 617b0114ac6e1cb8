// What the shipped models share. `docs/models.md` describes the network and its two stages.
local environment = import 'environment.libsonnet';
local corpus = environment.gumbridge;

{
  local config = self,
  reader:: { type: 'gumbridge' },
  adapterRate:: 1e-3,

  // Stage one: the heads, on the frozen encoder. A whole config, whose result is cached.
  frozen:: {
    dataset_reader: config.reader,
    train_data_path: config.train_data_path,
    model: { type: 'cascade' },
    data_loader: { batch_size: 1, shuffle: true },
    trainer: {
      num_epochs: 12,
      optimizer: { type: 'fused_adamw', lr: 1.5e-3, weight_decay: 0.01 },
      learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 60 },
      grad_norm: 5.0,
      run_confidence_checks: false,
    },
  },

  // Stage two: adapters learn beside the heads, on short texts as well.
  type: 'checked',
  corpora: { GUMBRIDGE_DIR: corpus },
  dataset_reader: self.reader { excerpts: 300, scenes: 600 },
  validation_dataset_reader: { type: 'gumbridge' },
  train_data_path: corpus + '/train',
  model: {
    type: 'cascade',
    base: environment.get('BRIDGING_PRETRAINED', config.frozen),
    encoder: {
      window: 432,
      left_context: 64,
      right_context: 14,
      trainable: { layers: 4, rank: 16, mixed_precision: true },
    },
    members: 3,
    decoding: { cues: true },
  },
  // A long document is a batch of its own, and short texts share one.
  data_loader: { batch_sampler: { type: 'max_tokens_sampler', max_tokens: 900, sorting_keys: ['documents'] } },
  trainer: self.frozen.trainer {
    num_epochs: 3,
    optimizer+: { lr: 6e-4, parameter_groups: [[['[.]tuned[.]'], { lr: config.adapterRate }]] },
    learning_rate_scheduler+: { warmup_steps: 40 },
    checkpointer: { save_every_num_seconds: 600, keep_most_recent_by_count: 2 },
  },
}
