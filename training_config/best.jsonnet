// The most accurate shipped model. `benchmarks/calibrate.py` gives the values for decoding.
(import 'lib/cascade.libsonnet') {
  adapterRate:: 6e-4,
  trainer+: { num_epochs: 2 },
  model+: {
    encoder+: { name: 'FacebookAI/roberta-large', layers: [4, 8, 12, 15, 17, 19] },
    gated_features: true,
    decoding+: {
      threshold: 0.125,
      calibration: { slope: 0.812, intercept: -0.222 },
      coreference_calibration: { first: [0.366, 0.421, -1.873], later: [0.025, 0.384, 0.158, -1.106] },
    },
  },
}
