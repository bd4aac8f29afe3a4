from annotate.jobs.kinds import JobKind, Queue

RUN = JobKind("run", "Training", Queue.MODELS, "training.runs.running.step", "training.runs.queueing.run_ended")
