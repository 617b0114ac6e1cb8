// The loss, weights and rules of `arrau.jsonnet` on ARRAU's two public domains, in five folds, with
// the small network and the pre-training of `gumbridge_paper.jsonnet`. Needs `make data`.
local folder = (import 'lib/environment.libsonnet').arrauOpen;
local arrau = import 'arrau.jsonnet';
local reader(part) = { type: 'arrau', folds: { count: 5, index: 0, part: part } };

(import 'gumbridge_paper.jsonnet') {
  bridgingLabels:: arrau.bridgingLabels,
  ruleSet:: arrau.ruleSet,
  undersampling:: arrau.undersampling,
  model+: { loss+: { weights: arrau.model.loss.weights } },
  documentsPerEpoch:: 15,
  epochs:: 20,
  corpora: { ARRAU_OPEN_DIR: folder } + if $.pretrained then $.coreferenceData.corpora else {},
  dataset_reader: reader('train'),
  validation_dataset_reader: reader('dev'),
  train_data_path: folder,
  validation_data_path: folder,
  test_data_path:: null,
}
