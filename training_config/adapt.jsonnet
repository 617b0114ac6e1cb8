// Fine-tunes a shipped model on your corpus, in any format. See `docs/adapting.md`.
local data = (import 'lib/environment.libsonnet').get(
  'BRIDGING_DATA', error 'set BRIDGING_DATA to the file or folder of your annotated documents'
);

{
  type: 'adaptation',
  // The share of your documents on which the threshold is fitted and the gain is measured.
  held_out: 0.2,
  corpora: { BRIDGING_DATA: data },
  dataset_reader: { type: 'bridging_documents' },
  train_data_path: data,
  model: {
    type: 'cascade',
    // `fast`, `best`, or the archive of another cascade model.
    base: 'fast',
    // Which of your statuses go with links and with coreference. By default your data shows it.
    status: {},
  },
  data_loader: { batch_size: 1, shuffle: true },
  trainer: {
    num_epochs: 6,
    optimizer: {
      type: 'fused_adamw',
      lr: 2e-4,
      // The rows of new labels start from nothing, so they learn faster.
      parameter_groups: [[['\\.(status|link_type|entity_type)\\.'], { lr: 5e-3 }]],
    },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 2 },
    grad_norm: 5.0,
    // The encoder's adapters stay as they are, so each text is encoded only once.
    no_grad: ['[.]tuned[.]'],
    run_confidence_checks: false,
  },
}
