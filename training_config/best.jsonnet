// The most accurate shipped model. `benchmarks/calibrate.py` gives the values for decoding.
(import 'best_adapters.jsonnet') + (import 'lib/frozen.libsonnet') + {
  model+: {
    decoding+: {
      threshold: 0.15,
      calibration: { slope: 0.835, intercept: -0.086 },
      coreference_calibration: { first: [0.37, 0.427, -1.813], later: [0.027, 0.456, 0.165, -1.201] },
    },
  },
}
