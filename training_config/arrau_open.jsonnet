// The loss, weights and rules of `arrau.jsonnet` on ARRAU's two public domains, in five folds, with
// the small network and the pre-training of `gumbridge_paper.jsonnet`. Needs `make data`.
local folder = (import 'lib/environment.libsonnet').arrauOpen;
local arrau = import 'arrau.jsonnet';
local folds = (import 'lib/corpora.libsonnet').folds;

(import 'gumbridge_paper.jsonnet') + folds('ARRAU_OPEN_DIR', dev=true, count=5) + {
  bridgingLabels:: arrau.bridgingLabels,
  ruleSet:: arrau.ruleSet,
  undersampling:: arrau.undersampling,
  model+: { loss+: { weights: arrau.model.loss.weights } },
  documentsPerEpoch:: 15,
  epochs:: 20,
  corpora+: { GUMBRIDGE_DIR:: null, ARRAU_OPEN_DIR: folder },
  reader:: { type: 'arrau' },
  test_data_path:: null,
}
