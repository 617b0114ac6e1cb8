// The default shipped model. `benchmarks/calibrate.py` gives the values for decoding.
(import 'lib/cascade.libsonnet') {
  model+: {
    encoder+: { name: 'distilbert/distilroberta-base', layers: [1, 2, 3, 4, 5] },
    decoding+: {
      threshold: 0.15,
      calibration: { slope: 0.718, intercept: -0.22 },
      coreference_calibration: { first: [0.366, 0.416, -1.779], later: [0.029, 0.396, 0.153, -1.125] },
    },
  },
}
