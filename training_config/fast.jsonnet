// The default shipped model, for any use. `benchmarks/calibrate.py` gives the values for decoding.
(import 'lib/cascade.libsonnet') {
  reader+:: { exclude_genres: $.nonCommercial },
  model+: {
    encoder: {
      name: 'FacebookAI/roberta-base',
      layers: [2, 4, 6, 8, 10],
      window: 484,
      left_context: 20,
      right_context: 6,
    },
    decoding+: {
      threshold: 0.15,
      calibration: { slope: 0.791, intercept: -0.042 },
      coreference_calibration: { first: [0.409, 0.485, -1.618], later: [-0.062, 0.626, 0.224, -1.33] },
    },
  },
}
