// `best`, without the genres whose texts forbid commercial use. See `docs/models.md`.
(import 'best.jsonnet') {
  reader+:: { exclude_genres: $.nonCommercial },
  // `best`'s calibrators were fitted on all genres.
  model+: { decoding: { cues: true, topic: true, threshold: 0.1 } },
}
