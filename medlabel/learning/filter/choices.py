"""The filters that users choose between. Importing this loads no heavy library."""

DEFAULT, SVM, BERT = FILTERS = ("default", "svm", "bert")
# A filter needs this many posts that report a side effect, and as many that do not.
FEWEST = 5
TOO_FEW = (
    f"A side-effect filter needs {FEWEST} posts that report a side effect and {FEWEST} that do not, "
    "from gold or from an imported side_effect column."
)
