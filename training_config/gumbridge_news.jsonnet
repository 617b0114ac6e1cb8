// `isnotes.jsonnet` at full size on open data: it trains on the 50 documents of GUMBridge that are nearest
// to news, and is scored on all genres. Pre-training needs OntoNotes, so there is none. Needs spaCy's
// en_core_web_sm.
local others = [
  'conversation', 'court', 'essay', 'fiction', 'interview', 'letter',
  'podcast', 'speech', 'textbook', 'vlog', 'voyage', 'whow',
];

(import 'lib/corpora.libsonnet').gumbridge + (import 'lib/paper.libsonnet') + {
  pretrained:: false,
  bridgingLabels:: ['bridging', 'comparative'],
  ruleSet:: 'isnotes',
  undersampling:: { first_mention: 0.18, later_mention: 0.44 },
  documentsPerEpoch:: 50,
  dataset_reader: self.reader { exclude_genres: others },
  validation_dataset_reader: self.reader,
}
