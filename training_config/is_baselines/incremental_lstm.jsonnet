// The incremental LSTM with attention, after Hou (2016). A batch is one document.
(import '../lib/status_baselines.libsonnet')({ type: 'incremental_lstm' }, {
  num_epochs: 2,
  // With the usual eps, a word seen once moves as far as a common one, and the network overfits.
  optimizer: { type: 'adamw', lr: 0.01, eps: 0.1 },
  learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.1, ratio: 1000 },
  validation_metric: '+is_accuracy',
  checkpointer: { keep_most_recent_by_count: 1 },
  run_confidence_checks: false,
})
