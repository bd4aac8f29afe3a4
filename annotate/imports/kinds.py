from annotate.jobs.kinds import JobKind, Queue

_RUN, _ENDED = "annotate.imports.pipeline.run", "annotate.imports.pipeline.ended"

# By `Import.kind`.
IMPORTS = {
    "posts": JobKind("import", "Import", Queue.FILES, _RUN, _ENDED),
    "terms": JobKind("dictionary", "Importing terms", Queue.FILES, _RUN, _ENDED),
    "vocabulary": JobKind("vocabulary", "Importing a vocabulary", Queue.FILES, _RUN, _ENDED),
}
UNDO = JobKind("undo-import", "Undoing an import", Queue.FILES, "annotate.imports.pipeline.run_undo")
