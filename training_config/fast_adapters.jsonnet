// `fast`, with a second stage in which adapters learn.
(import 'lib/cascade.libsonnet') {
  model+: {
    encoder+: { name: 'distilbert/distilroberta-base', layers: [1, 2, 3, 4, 5] },
    decoding+: { threshold: 0.125 },
  },
}
