// What the two shipped models share. `docs/models.md` describes the network.
local corpus = (import 'environment.libsonnet').gumbridge;

{
  type: 'checked',
  corpora: { GUMBRIDGE_DIR: corpus },
  dataset_reader: { type: 'gumbridge' },
  train_data_path: corpus + '/train',
  model: {
    type: 'cascade',
    encoder: { window: 432, left_context: 64, right_context: 14 },
    members: 3,
  },
  data_loader: { batch_size: 1, shuffle: true },
  trainer: {
    num_epochs: 12,
    optimizer: { type: 'fused_adamw', lr: 1.5e-3, weight_decay: 0.01 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 60 },
    grad_norm: 5.0,
    run_confidence_checks: false,
  },
}
