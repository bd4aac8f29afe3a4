"""The Check queue: curators confirm, change and reject the statements that the findings count."""
