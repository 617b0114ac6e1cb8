// The paper's network on GUMBridge, with the parts of `my_parts`.
(import '../../training_config/gumbridge.jsonnet') {
  model+: {
    // Add `same_lemma: 1.0` if you have spaCy's en_core_web_sm.
    constraints: { p6: 5.0, indefinite: 1.0 },
    loss+: { kind: 'softmax_margin', bridging_costs: { false_link: 0.1, false_new: 1, wrong_link: 1 } },
    heads: { entity_type: { weight: 0.5, dropout: 0.1 } },
  },
  trainer+: { validation_metric: ['+resolution_f1', '+entity_type_accuracy'] },
}
