from annotate.jobs.kinds import JobKind, Queue

IMPORT = JobKind(
    "dictionary",
    "Importing terms",
    Queue.FILES,
    "annotate.dictionaries.importing.import_terms",
    ended="annotate.dictionaries.importing.import_ended",
)
UNDO = JobKind("dictionary-undo", "Removing imported terms", Queue.FILES, "annotate.dictionaries.importing.undo_import")
