// `isnotes.jsonnet` at full size on open data: GUMBridge's 50 training documents that are nearest to
// news, in ten folds. Pre-training needs OntoNotes, so there is none. Needs spaCy's en_core_web_sm.
local folder = (import 'lib/environment.libsonnet').gumbridge;
local others = [
  'conversation', 'court', 'essay', 'fiction', 'interview', 'letter',
  'podcast', 'speech', 'textbook', 'vlog', 'voyage', 'whow',
];

(import 'isnotes.jsonnet') {
  usesFixtures:: false,
  pretrained:: false,
  bridgingLabels:: ['bridging', 'comparative'],
  reader:: { type: 'gumbridge', exclude_genres: others },
  corpora: { GUMBRIDGE_DIR: folder },
  notices: [],
  train_data_path: folder + '/train',
  validation_data_path: folder + '/train',
}
