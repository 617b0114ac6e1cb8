// The default shipped model. `benchmarks/calibrate.py` gives the values for decoding.
(import 'fast_adapters.jsonnet') + (import 'lib/frozen.libsonnet') + {
  model+: {
    decoding+: {
      threshold: 0.125,
      calibration: { slope: 0.763, intercept: -0.051 },
      coreference_calibration: { first: [0.397, 0.462, -1.841], later: [0.058, 0.303, 0.178, -1.055] },
    },
  },
}
