// The most accurate shipped model. `benchmarks/calibrate.py` gives the values for decoding.
local shared = import 'lib/cascade.libsonnet';

shared {
  // Stage one reads the corpus alone. It is a whole config, whose result is cached.
  local firstStage = {
    dataset_reader: $.reader,
    train_data_path: $.train_data_path,
    model: { type: 'cascade' },
    data_loader: { batch_size: 1, shuffle: true },
    trainer: shared.trainer { num_epochs: 12 },
  },
  model+: {
    base: (import 'lib/environment.libsonnet').get('BRIDGING_PRETRAINED', firstStage),
    encoder: {
      name: 'FacebookAI/roberta-large',
      layers: [4, 8, 12, 15, 17, 19],
      window: 432,
      left_context: 64,
      right_context: 14,
    },
    gated_features: true,
    decoding+: {
      threshold: 0.125,
      calibration: { slope: 0.8, intercept: -0.207 },
      coreference_calibration: { first: [0.349, 0.394, -1.741], later: [0.062, 0.374, 0.17, -1.193] },
    },
  },
  trainer+: { num_epochs: 3, optimizer+: { lr: 9e-4 } },
}
