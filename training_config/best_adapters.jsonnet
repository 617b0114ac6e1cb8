// `best`, with a second stage in which adapters learn.
(import 'lib/cascade.libsonnet') {
  adapterRate:: 6e-4,
  trainer+: { num_epochs: 2 },
  model+: {
    encoder+: { name: 'FacebookAI/roberta-large', layers: [4, 8, 12, 15, 17, 19] },
    gated_features: true,
    decoding+: { threshold: 0.1 },
  },
}
