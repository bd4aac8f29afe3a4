from annotate.jobs.kinds import JobKind, Queue

EXPERIMENT = JobKind("experiment", "Experiment", Queue.EXPERIMENTS, "training.experiments.working.next_cell")
