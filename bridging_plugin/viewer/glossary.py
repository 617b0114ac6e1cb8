"""What the usual statuses and link types mean, for a page's key. Others go unexplained."""

STATUSES = {
    "new": "Introduced here, as in: Ana bought “a boat”.",
    "old": "Mentioned before, as in: “She” sold it.",
    "bridging": "Inferred from something earlier, as in: a boat … “the mast”.",
    "comparative": "Set against something earlier, as in: a boat … “a bigger boat”.",
    "accessible": "Known from the world or the situation, as in: “the sun”.",
    "aggregate": "The sum of other things, as in: Ana met Ben, and “they” sailed.",
    "syntactic": "Tied to something known by its own wording, as in: “her boat”.",
    "world_knowledge": "Generally known, as in: “the Pacific”.",
    "function": "A value that something rises or falls to, as in: the price fell to “ten euros”.",
    "non_referring": "Stands for nothing, as in: “It” rained.",
}
TYPES = {
    "entity-meronomy": "A part, as in: a boat … “the mast”.",
    "entity-property": "A property, as in: a soup … “the smell”.",
    "entity-resultative": "A result, as in: some flour … “the bread”.",
    "entity-associative": "Something that goes with it, as in: a restaurant … “the waiter”.",
    "set-member": "One of a group, as in: the boats … “one”.",
    "set-subset": "Some of a group, as in: the boats … “the older ones”.",
    "set-span-interval": "A stretch of a longer span, as in: Monday … “the morning”.",
    "comparison-relative": "Something compared with it, as in: a boat … “another boat”.",
    "comparison-sense": "One of its kind, which goes unsaid, as in: a red boat … “a blue one”.",
    "comparison-time": "A time counted from it, as in: Monday … “the next day”.",
    "other": "A relation that fits no other type.",
}
