// `fast`, without the genres whose texts forbid commercial use. See `docs/models.md`.
(import 'fast.jsonnet') {
  reader+:: { exclude_genres: ['essay', 'fiction', 'letter', 'podcast', 'whow'] },
}
