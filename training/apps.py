from annotate.apps import FeatureApp


class TrainingConfig(FeatureApp):
    default = True
    name = "training"
