"""The KFU paper's networks. They know nothing of Django, and all but `choices` need the `neural` extra."""
