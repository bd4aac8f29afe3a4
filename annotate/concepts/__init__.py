"""A project's vocabulary of concepts, as the editor and the exports read it. `training` codes the phrases."""
