// The network of `gumbridge.jsonnet`, trained from nothing on your corpus, in any format and language.
// Set the hidden fields in a config that imports this one. See `docs/corpora.md`.
local named = (import 'lib/environment.libsonnet').get('BRIDGING_DATA');
local gumbridge = import 'gumbridge.jsonnet';

{
  // A file or folder. Unless `dev` or `test` names another, it is dealt out into `folds`.
  data:: if named != null then named else error 'set BRIDGING_DATA, or `data` in your config, to the file or folder of your corpus',
  dev:: null,
  test:: null,
  folds:: 10,
  // An ISO 639-1 code. By default the data shows it.
  language:: null,
  encoder:: 'FacebookAI/xlm-roberta-base',

  local isSplit = $.dev != null || $.test != null,
  local reader(part) = {
    type: 'bridging_documents',
    derive_statuses: true,
    [if !isSplit then 'folds']: { count: $.folds, index: 0, dev: true, part: part },
  },

  type: 'own_corpus',
  corpora: if self.data == named then { BRIDGING_DATA: named } else {},
  notices: ['Any statuses that the corpus lacks may be derived from its links and chains, and then count in the\nIS scores. A warning says how many were (see docs/corpora.md).'],
  dataset_reader: reader('train'),
  validation_dataset_reader: reader('dev'),
  train_data_path: self.data,
  validation_data_path: if isSplit then self.dev else self.data,
  test_data_path: self.test,
  datasets_for_vocab_creation: ['train'],
  model: gumbridge.model {
    language: $.language,
    encoder+: { name: $.encoder, layers: [-4, -3, -2, -1] },
    status+: { bridging_labels:: null },
  },
  data_loader: gumbridge.data_loader,
  validation_data_loader: gumbridge.validation_data_loader,
  trainer: gumbridge.trainer { num_epochs: 30, patience: 10 },
}
