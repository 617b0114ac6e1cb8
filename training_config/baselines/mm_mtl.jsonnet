// Table 2, MM-MTL: bridging and coreference alone, with the paper's costs as margins.
(import '../lib/full_model.libsonnet') {
  pretrained:: false,
  model+: {
    status: null,
    rules: null,
    constraints: null,
    loss+: { kind: 'margin_likelihood', undersampling: null },
  },
}
