"""A project's concepts, and what people decide about phrases. `training` guesses the rest."""
