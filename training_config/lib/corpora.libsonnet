// Each corpus as the top of a config: its reader, its paths and its split.
// The licensed ones fall back on the invented fixtures when no variable for them is set.
local environment = import 'environment.libsonnet';

// The path is as it was imported, so from a subfolder it has `../` in it.
local folders = std.findSubstr('training_config/', std.thisFile);
local root = if folders == [] then std.strReplace(std.thisFile, 'corpora.libsonnet', '../../')
else std.thisFile[:folders[std.length(folders) - 1]];
// That of BASHI_DIR is `fixtures/bashi`.
local fixture(variable) = root + 'fixtures/' + (
  if variable == 'ONTONOTES_DIR' then 'isnotes_ontonotes' else std.asciiLower(std.strReplace(variable, '_DIR', ''))
);

// `needed` are the variables that the config needs. Any of `related` shows that the user means a real run.
local corpus(needed, related=needed) = {
  local usesFixtures = std.all([environment.get(name) == null for name in related]),
  local folder(name) = environment.get(
    name, error name + ' is not set, and this config needs ' + std.join(' and ', needed) + ' (see docs/corpora.md)'
  ),

  type: 'checked',
  usesFixtures:: usesFixtures,
  corpora: { [name]: if usesFixtures then fixture(name) else folder(name) for name in needed },
  notices: if !usesFixtures then [] else [
    'THIS RUN USES THE INVENTED FIXTURES and a small encoder; its scores mean nothing.\nTo use the corpora, set '
    + std.join(' and ', needed) + ' to their folders (see docs/corpora.md).',
  ],
  datasets_for_vocab_creation: ['train'],
};

local newswire = ['ARRAU_DIR', 'BASHI_DIR', 'ISNOTES_DIR', 'ONTONOTES_DIR'];

// Folds of one folder. Ten are split 8/1/1 or, without `dev`, 9/1. Plain `train` trains fold 0.
local folds(variable, dev, count=10) = {
  local reader(part) = self.reader { folds: { count: count, index: 0, dev: dev, part: part } },
  dataset_reader: reader('train'),
  validation_dataset_reader: reader(if dev then 'dev' else 'test'),
  train_data_path: self.corpora[variable],
  [if dev then 'validation_data_path']: self.corpora[variable],
};

local standardSplit = {
  dataset_reader: self.reader,
  train_data_path: self.splits + '/train',
  validation_data_path: self.splits + '/dev',
  // Only `allennlp cross-validate` scores it.
  test_data_path: self.splits + '/test',
};

{
  fixtureRoot:: root + 'fixtures',
  corpus:: corpus,
  folds:: folds,
  standardSplit:: standardSplit,

  isnotes(dev=true):: corpus(['ISNOTES_DIR', 'ONTONOTES_DIR'], newswire) + folds('ISNOTES_DIR', dev) {
    local ontonotes = self.corpora.ONTONOTES_DIR,
    reader:: { type: 'isnotes', ontonotes: ontonotes },
  },
  bashi:: corpus(['BASHI_DIR', 'ONTONOTES_DIR'], newswire) + folds('BASHI_DIR', true) {
    reader:: { type: 'bashi' },
  },
  arrau:: corpus(['ARRAU_DIR', 'ONTONOTES_DIR'], newswire) + standardSplit {
    reader:: { type: 'arrau' },
    splits:: self.corpora.ARRAU_DIR + '/RST_DTreeBank',
  },
  // A seeded fifth of the annotated dialogues, 30 of 147, is for testing.
  switchboard:: corpus(['SWITCHBOARD_DIR']) {
    local reader(part) = { type: 'switchboard', split: { count: 5, dev: false, seed: 0, part: part } },
    dataset_reader: reader('train'),
    validation_dataset_reader: reader('test'),
    train_data_path: self.corpora.SWITCHBOARD_DIR,
    test_data_path: self.corpora.SWITCHBOARD_DIR,
  },
  gumbridge:: standardSplit {
    type: 'checked',
    usesFixtures:: false,
    corpora: { GUMBRIDGE_DIR: environment.gumbridge },
    notices: [],
    datasets_for_vocab_creation: ['train'],
    reader:: { type: 'gumbridge' },
    splits:: environment.gumbridge,
  },
}
