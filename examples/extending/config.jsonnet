// The paper's network on GUMBridge, with the parts of `my_parts`.
(import '../../training_config/gumbridge.jsonnet') {
  model+: {
    constraints: { p6: 5.0 },
    loss+: { kind: 'softmax_margin', bridging_costs: { false_link: 0.1, false_new: 1, wrong_link: 1 } },
    heads: { entity_type: { weight: 0.5, dropout: 0.1 } },
  },
}
