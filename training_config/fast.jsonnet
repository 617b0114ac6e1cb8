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
    },
  },
}
