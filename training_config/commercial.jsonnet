// `best`, without the genres whose texts forbid commercial use. See `docs/models.md`.
(import 'best.jsonnet') {
  reader+:: { exclude_genres: $.nonCommercial },
}
