from annotate.jobs.kinds import JobKind, Queue

IMPORT = JobKind("import", "Import", Queue.FILES, "annotate.imports.importing.run", "annotate.imports.importing.ended")
UNDO = JobKind("undo-import", "Undoing an import", Queue.FILES, "annotate.imports.undoing.run")
